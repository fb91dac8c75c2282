#include "platform/system_info.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "platform/windows_api.hpp"

namespace thalweg {
namespace {

/// Returns the number after the token `key`, or at the start of the file if `key` is empty.
std::optional<double> read_number_after(const std::filesystem::path& path, const std::string& key = {}) {
  std::ifstream stream(path);
  for (std::string token; token != key && stream >> token;) {
  }
  double number = 0;
  return stream >> number ? std::optional(number) : std::nullopt;
}

/// Returns the limits of one control group, without those of its ancestors.
MemoryLimits read_control_group_limits(const std::filesystem::path& directory, bool is_version_2) {
  const auto read_limit = [&](const char* name) {
    return read_number_after(directory / name).value_or(HUGE_VAL);
  };
  // Above memory.max the system kills the process, and above memory.high it throttles it almost to a halt.
  const double limit_bytes = is_version_2 ? std::min(read_limit("memory.max"), read_limit("memory.high"))
                                          : read_limit("memory.limit_in_bytes");
  const double used_bytes =
      read_number_after(directory / "memory.stat", is_version_2 ? "anon" : "total_rss").value_or(0);
  return {limit_bytes, std::max(0.0, limit_bytes - used_bytes)};
}

}  // namespace

MemoryLimits read_memory_limits(const std::filesystem::path& root) {
  MemoryLimits limits{HUGE_VAL,
                      1024 * read_number_after(root / "proc/meminfo", "MemAvailable:").value_or(HUGE_VAL)};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && !line.contains(":memory:")) continue;
    auto directory = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    const std::filesystem::path group_path = "." + line.substr(std::min(line.find('/'), line.size()));
    for (const auto& component : group_path) {
      directory /= component;
      const MemoryLimits group_limits = read_control_group_limits(directory, is_version_2);
      limits = {std::min(limits.total_bytes, group_limits.total_bytes),
                std::min(limits.available_bytes, group_limits.available_bytes)};
    }
  }
  return limits;
}

std::string read_boot_id() {
#ifdef _WIN32
  DWORD boot_count = 0;
  DWORD bytes = sizeof boot_count;
  const LSTATUS status = RegGetValueW(
      HKEY_LOCAL_MACHINE,
      LR"(SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters)", L"BootId",
      RRF_RT_REG_DWORD, nullptr, &boot_count, &bytes);
  return status == ERROR_SUCCESS ? std::to_string(boot_count) : "";
#else
  std::string boot_id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  return boot_id;
#endif
}

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace thalweg
