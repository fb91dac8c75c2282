#include "platform/paths.hpp"

#include <string>

#include "platform/windows_api.hpp"

namespace thalweg {

#ifdef _WIN32

std::filesystem::path get_absolute_path(const std::filesystem::path& path) {
  std::wstring result(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  result.resize(GetFullPathNameW(path.c_str(), static_cast<DWORD>(result.size()), result.data(), nullptr));
  return result.empty() ? path : std::filesystem::path(result);
}

std::filesystem::path get_normalized_path(const std::filesystem::path& path) {
  return get_absolute_path(path);
}

std::int64_t get_modification_ticks(const std::filesystem::path& path) {
  WIN32_FILE_ATTRIBUTE_DATA attributes{};
  if (!GetFileAttributesExW(path.c_str(), GetFileExInfoStandard, &attributes)) return 0;
  const FILETIME time = attributes.ftLastWriteTime;
  return std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
}

#else

std::filesystem::path get_absolute_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path);
}

std::filesystem::path get_normalized_path(const std::filesystem::path& path) {
  return get_absolute_path(path).lexically_normal();
}

std::int64_t get_modification_ticks(const std::filesystem::path& path) {
  std::error_code error_code;
  const auto time = std::filesystem::last_write_time(path, error_code);
  return error_code ? 0 : static_cast<std::int64_t>(time.time_since_epoch().count());
}

#endif

}  // namespace thalweg
