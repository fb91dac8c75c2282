#include "platform/machine_memory.hpp"

#include <algorithm>

#include "platform/windows_api.hpp"
#include "thalweg/memory.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace thalweg {

MemoryLimits get_machine_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  // Windows does not overcommit: an allocation fails beyond ullAvailPageFile.
  return {static_cast<double>(status.ullTotalPhys),
          static_cast<double>(std::min(status.ullAvailPhys, status.ullAvailPageFile))};
#else
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  const double physical_bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const MemoryLimits limits = read_memory_limits();
  const double total_bytes =
      std::min({limits.total_bytes, physical_bytes, static_cast<double>(address_space.rlim_cur)});
  return {total_bytes, std::min(limits.available_bytes, total_bytes)};
#endif
}

double usable_memory() { return get_machine_memory().total_bytes; }

}  // namespace thalweg
