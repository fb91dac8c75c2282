#pragma once

namespace thalweg {

/// A shared library that is loaded at run time, and stays loaded until the process exits.
class SharedLibrary {
 public:
  /// `name` is a file name that the system's loader searches for.
  explicit SharedLibrary(const char* name);

  /// Returns the address of `symbol`, or null if the library or the symbol is missing. As with a library that
  /// is linked at build time, a definition in a preloaded library takes precedence.
  [[nodiscard]] void* find_symbol(const char* symbol) const;

 private:
  void* handle_;
};

}  // namespace thalweg
