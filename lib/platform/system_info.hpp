#pragma once

#include <filesystem>
#include <string>

namespace thalweg {

struct MemoryLimits {
  double total_bytes;
  double available_bytes;  ///< Includes what the system can reclaim from its caches.
};

/// Returns the limits that Linux's /proc and control groups state for this process. A limit that they do not
/// state is infinite. `root` is the directory that holds proc and sys.
MemoryLimits read_memory_limits(const std::filesystem::path& root = "/");

/// Returns a string that changes whenever the machine restarts, or an empty one if the system has none.
std::string read_boot_id();

/// Returns an empty string if the variable is not set.
std::string get_environment_variable(const char* name);

}  // namespace thalweg
