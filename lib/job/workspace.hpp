#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "platform/file_lock.hpp"
#include "storage/scratch.hpp"

namespace thalweg {

/// The scratch directory of one job. It is deleted with this object, unless it is kept for the job to resume.
class Workspace {
 public:
  /// The same `job_key` gets the same directory inside `parent_directory` again, unless another process has
  /// locked it. Only this user can enter the directory, unless `is_shared` is set.
  Workspace(const std::filesystem::path& parent_directory, const std::string& job_key, bool is_shared);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Returns the absolute path of the directory.
  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }
  /// Returns the free bytes on the disk, plus those of the files that an earlier attempt has left.
  [[nodiscard]] double get_available_bytes() const;
  /// Initially the directory is kept if an earlier attempt has left a file in it.
  void set_kept(bool is_kept) { is_kept_ = is_kept; }
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  /// Returns a new Scratch in the directory, for one attempt at the job.
  [[nodiscard]] std::shared_ptr<Scratch> create_scratch(std::size_t memory_budget_bytes);
  /// Calls Scratch::check_integrity() for the last attempt, if there was one. Call it after the outputs are
  /// closed, because an asynchronous writer reads scratch files until then.
  void check_integrity() const;

  /// Returns the parent directory for a job that has no output file. The default is not /tmp, which may be in
  /// memory.
  static std::filesystem::path get_default_parent_directory();

 private:
  std::filesystem::path directory_;
  std::unique_ptr<FileLock> lock_;
  std::shared_ptr<Scratch> scratch_;
  bool is_kept_ = false;
};

}  // namespace thalweg
