#include "platform/directories.hpp"

#include <cstdlib>

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace thalweg {

#ifndef _WIN32

bool is_owned_directory(const std::filesystem::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool is_writable_directory(const std::filesystem::path& directory) {
  return access(directory.c_str(), W_OK | X_OK) == 0;
}

std::optional<std::filesystem::path> create_temporary_directory(const std::string& prefix) {
  std::error_code error_code;
  std::string path = std::filesystem::temp_directory_path(error_code) / (prefix + "XXXXXX");
  if (error_code || mkdtemp(path.data()) == nullptr) return std::nullopt;
  return path;
}

#else

bool is_owned_directory(const std::filesystem::path&) { return true; }
bool is_writable_directory(const std::filesystem::path&) { return true; }
std::optional<std::filesystem::path> create_temporary_directory(const std::string&) { return std::nullopt; }

#endif

}  // namespace thalweg
