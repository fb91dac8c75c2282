#include "thalweg/kernel_cache.hpp"

#include <cstdlib>
#include <filesystem>

#include "platform/directories.hpp"
#include "platform/system_info.hpp"

namespace thalweg {
namespace {

/// Returns the directory that PoCL chooses for its kernel cache, or an empty string if no variable names one.
std::string find_pocl_cache_directory() {
  for (const auto& [variable, suffix] :
       {std::pair("POCL_CACHE_DIR", ""), std::pair("XDG_CACHE_HOME", "/pocl/kcache"),
        std::pair("HOME", "/.cache/pocl/kcache")}) {
    if (const std::string value = get_environment_variable(variable); !value.empty()) return value + suffix;
  }
  return {};
}

/// PoCL writes to its cache on every run, and its compiler exits the process if the disk is full.
bool is_usable_cache(const std::string& directory) {
  constexpr std::uintmax_t min_available_bytes = 16 << 20;
  std::error_code error_code;
  std::filesystem::create_directories(directory, error_code);
  return !error_code && is_writable_directory(directory) &&
         std::filesystem::space(directory, error_code).available >= min_available_bytes;
}

/// A temporary directory for PoCL's cache, deleted with this object.
class FallbackKernelCache {
 public:
  FallbackKernelCache() = default;
  FallbackKernelCache(const FallbackKernelCache&) = delete;
  FallbackKernelCache& operator=(const FallbackKernelCache&) = delete;
  ~FallbackKernelCache() {
    std::error_code ignored;
    if (directory_) std::filesystem::remove_all(*directory_, ignored);
  }

  [[nodiscard]] std::optional<std::string> get_directory() const {
    return directory_.transform([](const std::filesystem::path& path) { return path.string(); });
  }

 private:
  std::optional<std::filesystem::path> directory_ = create_temporary_directory("thalweg-kernels-");
};

}  // namespace

std::optional<std::string> get_fallback_kernel_cache() {
#ifdef _WIN32
  return std::nullopt;
#endif
  // The result is that of the first call, which comes before the caller redirects the cache.
  static const std::string directory = find_pocl_cache_directory();
  static const bool is_usable = directory.empty() || is_usable_cache(directory);
  if (is_usable) return std::nullopt;
  static const FallbackKernelCache cache;
  return cache.get_directory();
}

}  // namespace thalweg
