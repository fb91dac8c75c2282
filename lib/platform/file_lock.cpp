#include "platform/file_lock.hpp"

#include <cerrno>
#include <format>
#include <string>
#include <utility>

#include "platform/paths.hpp"
#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

namespace thalweg {

#ifdef _WIN32

namespace {

/// Returns one name for all spellings of `path`, or an empty one if it cannot be opened.
std::wstring get_lock_name(const std::filesystem::path& path) {
  const HANDLE file = CreateFileW(path.empty() ? L"." : path.c_str(), 0, share_all_access, nullptr,
                                  OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return {};
  std::wstring name(max_path_length, L'\0');
  name.resize(GetFinalPathNameByHandleW(file, name.data(), max_path_length, FILE_NAME_NORMALIZED));
  CloseHandle(file);
  if (name.empty()) name = get_absolute_path(path).native();  // Some virtual drives have no final paths.
  CharUpperBuffW(name.data(), static_cast<DWORD>(name.size()));
  return std::format(L"Global\\thalweg-lock-{}", std::hash<std::wstring>{}(name));
}

}  // namespace

// Windows cannot lock a directory, and a lock file inside it would prevent its removal. The lock is the
// existence of a named event, which the system destroys with its last handle.
FileLock::FileLock(const std::filesystem::path& path, LockMode mode) : handle_(nullptr), is_busy_(false) {
  constexpr DWORD retry_interval_ms = 10;
  const std::wstring name = get_lock_name(path);
  while (!name.empty()) {
    SetLastError(ERROR_SUCCESS);
    handle_ = CreateEventW(nullptr, TRUE, FALSE, name.c_str());
    // Access is denied to the event of another user.
    is_busy_ = GetLastError() == ERROR_ALREADY_EXISTS || GetLastError() == ERROR_ACCESS_DENIED;
    if (is_busy_ && handle_ != nullptr) CloseHandle(std::exchange(handle_, nullptr));
    if (!is_busy_ || mode == non_blocking) break;
    Sleep(retry_interval_ms);
  }
}

FileLock::~FileLock() {
  if (handle_ != nullptr) CloseHandle(handle_);
}

#else

// NFS locks only a file that is open for writing, which a directory cannot be.
FileLock::FileLock(const std::filesystem::path& path, LockMode mode)
    : handle_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
  if (handle_ < 0) handle_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  is_busy_ = flock(handle_, LOCK_EX | (mode == blocking ? 0 : LOCK_NB)) != 0 && errno == EWOULDBLOCK;
}

FileLock::~FileLock() {
  if (handle_ >= 0) close(handle_);
}

#endif

}  // namespace thalweg
