#pragma once

#include <filesystem>

namespace thalweg {

/// An exclusive advisory lock on a file or a directory, held until this object is destroyed or its process
/// exits. On a file system without locks, every attempt succeeds. On Windows it excludes only the processes
/// of this machine.
class FileLock {
 public:
  enum LockMode : bool { non_blocking, blocking };

  FileLock(const std::filesystem::path& path, LockMode mode);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Returns whether a non-blocking attempt failed because the lock has another holder.
  [[nodiscard]] bool is_busy() const { return is_busy_; }

 private:
#ifdef _WIN32
  void* handle_;
#else
  int handle_;
#endif
  bool is_busy_;
};

}  // namespace thalweg
