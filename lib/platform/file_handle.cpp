#include "platform/file_handle.hpp"

#include <cerrno>
#include <tuple>
#include <utility>

#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#endif

namespace thalweg {

FileHandle::~FileHandle() { std::ignore = close(); }

#ifndef _WIN32

namespace {

/// `result` is that of a system call that returns 0 on success and otherwise sets errno.
std::error_code to_error_code(int result) { return {result == 0 ? 0 : errno, std::generic_category()}; }

int get_open_flags(FileHandle::Mode mode) {
  if (mode == FileHandle::Mode::read_only) return O_CLOEXEC | O_RDONLY;
  return O_CLOEXEC | O_RDWR | (mode == FileHandle::Mode::create ? O_CREAT | O_NOFOLLOW : 0);
}

}  // namespace

FileHandle::FileHandle(const std::filesystem::path& path, Mode mode)
    : descriptor_(::open(path.c_str(), get_open_flags(mode), 0666)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
}

std::optional<std::size_t> FileHandle::get_size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) return std::nullopt;
  return static_cast<std::size_t>(status.st_size);
}

bool FileHandle::has_data_at(std::size_t offset) const {
  return lseek(descriptor_, static_cast<off_t>(offset), SEEK_DATA) == static_cast<off_t>(offset);
}

bool FileHandle::is_first_page_cached() const {
#ifdef RWF_NOWAIT
  char byte = 0;
  const iovec buffer{&byte, 1};
  return preadv2(descriptor_, &buffer, 1, 0, RWF_NOWAIT) == 1;
#else
  return false;
#endif
}

std::error_code FileHandle::resize(std::size_t bytes) const {
  return to_error_code(ftruncate(descriptor_, static_cast<off_t>(bytes)));
}

std::error_code FileHandle::allocate_blocks([[maybe_unused]] std::size_t bytes) const {
#ifdef __linux__
  return {posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes)), std::generic_category()};
#else
  return {};
#endif
}

std::error_code FileHandle::sync_to_disk() const { return to_error_code(fsync(descriptor_)); }

void FileHandle::invalidate_network_cache() const { flock(descriptor_, LOCK_SH | LOCK_NB); }

std::error_code FileHandle::close() {
  return to_error_code(descriptor_ < 0 ? 0 : ::close(std::exchange(descriptor_, -1)));
}

#else

namespace {

std::error_code to_error_code(BOOL has_succeeded) {
  return has_succeeded ? std::error_code() : get_last_error();
}

}  // namespace

// A directory can be opened only with backup semantics.
FileHandle::FileHandle(const std::filesystem::path& path, Mode mode)
    : descriptor_(CreateFileW(
          path.c_str(), GENERIC_READ | (mode == Mode::read_only ? 0 : GENERIC_WRITE), share_all_access,
          nullptr, mode == Mode::create ? OPEN_ALWAYS : OPEN_EXISTING,
          mode == Mode::create ? FILE_FLAG_OPEN_REPARSE_POINT : FILE_FLAG_BACKUP_SEMANTICS, nullptr)) {
  if (descriptor_ == INVALID_HANDLE_VALUE) throw std::system_error(get_last_error());
}

std::optional<std::size_t> FileHandle::get_size() const {
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(descriptor_, &size)) return std::nullopt;
  return static_cast<std::size_t>(size.QuadPart);
}

bool FileHandle::has_data_at(std::size_t /*offset*/) const { return true; }

bool FileHandle::is_first_page_cached() const { return false; }

std::error_code FileHandle::resize(std::size_t bytes) const {
  const LARGE_INTEGER size{.QuadPart = static_cast<LONGLONG>(bytes)};
  return to_error_code(SetFilePointerEx(descriptor_, size, nullptr, FILE_BEGIN) && SetEndOfFile(descriptor_));
}

std::error_code FileHandle::allocate_blocks(std::size_t /*bytes*/) const { return {}; }

std::error_code FileHandle::sync_to_disk() const {
  BY_HANDLE_FILE_INFORMATION information{};
  if (!GetFileInformationByHandle(descriptor_, &information)) return get_last_error();
  // NTFS journals its directories, and flushes a file only through a handle with write access.
  if ((information.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return {};
  const HANDLE writable = ReOpenFile(descriptor_, GENERIC_WRITE, share_all_access, 0);
  if (writable == INVALID_HANDLE_VALUE) return get_last_error();
  const auto error_code = to_error_code(FlushFileBuffers(writable));
  CloseHandle(writable);
  return error_code;
}

void FileHandle::invalidate_network_cache() const {}

std::error_code FileHandle::close() {
  return to_error_code(descriptor_ == nullptr || CloseHandle(std::exchange(descriptor_, nullptr)));
}

#endif

}  // namespace thalweg
