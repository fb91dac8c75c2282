#pragma once

#include <cstdint>

namespace thalweg {

/// Sets the calling thread's floating-point mode until it is destroyed: rounding to nearest and no traps,
/// whatever the host program has set. It has no effect on processors other than x86-64 and AArch64.
class ScopedFloatMode {
 public:
  /// With `flushes_denormals`, denormal operands and results become zero.
  explicit ScopedFloatMode(bool flushes_denormals);
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode();

 private:
  std::uint64_t previous_mode_;
};

}  // namespace thalweg
