#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "platform/file_lock.hpp"

namespace thalweg {

/// A hidden directory inside an output directory, which reserves some file names there against other jobs.
/// It is removed with this object or, after a kill, by the next job that writes there.
class StagingDirectory {
 public:
  /// Creates `output_directory` if necessary. Throws an Error if a running job has one of `reserved_names`.
  StagingDirectory(const std::filesystem::path& output_directory,
                   const std::vector<std::string>& reserved_names);
  StagingDirectory(const StagingDirectory&) = delete;
  StagingDirectory& operator=(const StagingDirectory&) = delete;
  /// Also removes the directories that the constructor created, if they are empty.
  ~StagingDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the names of the files that have been staged, sorted.
  [[nodiscard]] std::vector<std::string> list_files() const;

 private:
  std::filesystem::path path_;
  std::vector<std::filesystem::path> created_directories_;  ///< The innermost is first.
  std::unique_ptr<FileLock> lock_;
};

}  // namespace thalweg
