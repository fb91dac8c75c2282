#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "thalweg/export.hpp"

namespace thalweg {

struct DeviceInfo {
  int index = 0;  ///< Position in devices(), as `--device` takes it.
  std::string name;
  std::string platform;
  std::string driver;
  bool is_cpu = false;
  bool shares_host_memory = false;
  int compute_units = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_buffer_bytes = 0;
  bool is_builtin = false;  ///< The CPU device that is part of the library, and needs no OpenCL.
};

/// Every OpenCL device that can build kernels, and then the built-in CPU device. It loads the OpenCL drivers.
THALWEG_EXPORT std::vector<DeviceInfo> devices();

}  // namespace thalweg
