// Replaces the directory streams of MinGW's runtime, which std::filesystem uses, and whose paths are limited
// to MAX_PATH characters. The linker prefers these definitions to those in the runtime's static library.
#include "platform/windows_api.hpp"

#ifdef _WIN32

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>
#include <utility>

namespace {

struct DirectoryStream {
  HANDLE search = INVALID_HANDLE_VALUE;
  WIN32_FIND_DATAW found{};
  /// Whether `found` holds the result of FindFirstFileW, which _wreaddir has not yet returned.
  bool has_first_entry = false;
  _wdirent entry{};
};

int to_error_number(DWORD error) {
  if (error == ERROR_ACCESS_DENIED) return EACCES;
  if (error == ERROR_DIRECTORY) return ENOTDIR;
  return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ? ENOENT : EIO;
}

}  // namespace

_WDIR* _wopendir(const wchar_t* path) {
  const DWORD attributes = GetFileAttributesW(path);
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
    errno = attributes == INVALID_FILE_ATTRIBUTES ? to_error_number(GetLastError()) : ENOTDIR;
    return nullptr;
  }
  std::wstring pattern = path;
  pattern += std::wstring_view(L"/\\:").contains(pattern.back()) ? L"*" : L"\\*";
  auto stream = std::make_unique<DirectoryStream>();
  stream->search = FindFirstFileW(pattern.c_str(), &stream->found);
  stream->has_first_entry = stream->search != INVALID_HANDLE_VALUE;
  // The root of an empty drive has no entries, not even ".".
  if (!stream->has_first_entry && GetLastError() != ERROR_FILE_NOT_FOUND) {
    errno = to_error_number(GetLastError());
    return nullptr;
  }
  return reinterpret_cast<_WDIR*>(stream.release());
}

_wdirent* _wreaddir(_WDIR* directory) {
  auto& stream = *reinterpret_cast<DirectoryStream*>(directory);
  if (stream.search == INVALID_HANDLE_VALUE) return nullptr;
  if (!std::exchange(stream.has_first_entry, false) && !FindNextFileW(stream.search, &stream.found)) {
    if (const DWORD error = GetLastError(); error != ERROR_NO_MORE_FILES) errno = to_error_number(error);
    return nullptr;
  }
  std::ranges::copy(stream.found.cFileName, stream.entry.d_name);
  stream.entry.d_namlen = static_cast<unsigned short>(std::wstring_view(stream.entry.d_name).size());
  return &stream.entry;
}

int _wclosedir(_WDIR* directory) {
  const std::unique_ptr<DirectoryStream> stream(reinterpret_cast<DirectoryStream*>(directory));
  if (stream->search != INVALID_HANDLE_VALUE) FindClose(stream->search);
  return 0;
}

#endif
