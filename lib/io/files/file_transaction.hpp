#pragma once

#include <filesystem>
#include <vector>

namespace thalweg {

/// Replaces and removes files in one directory. Unless it is committed, its destructor undoes every change.
class FileTransaction {
 public:
  explicit FileTransaction(const std::filesystem::path& directory);
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;
  ~FileTransaction();

  /// Renames `source` to `target`. Throws an Error on failure.
  void replace(const std::filesystem::path& source, const std::filesystem::path& target);
  /// Does nothing if `target` does not exist. Throws an Error on failure.
  void remove(const std::filesystem::path& target);
  void commit() { changed_files_.clear(); }

 private:
  void back_up(const std::filesystem::path& target, bool keep_name);
  [[nodiscard]] bool restore(const std::filesystem::path& target) const;

  std::filesystem::path backup_directory_;
  std::vector<std::filesystem::path> changed_files_;
};

/// Returns whether `path` names a file, a directory or a link, even a dangling one.
bool has_directory_entry(const std::filesystem::path& path);

}  // namespace thalweg
