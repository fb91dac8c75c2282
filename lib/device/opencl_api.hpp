// OpenCL's C functions, from a loader that is opened at run time. Private to this directory.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <vector>

#include "thalweg/devices.hpp"

/// The OpenCL function `name`. Use it only after list_opencl_handles() has found a device.
#define OPENCL(name)                                                                                      \
  [] {                                                                                                    \
    static auto* const function = reinterpret_cast<decltype(name)*>(detail::find_opencl_function(#name)); \
    return function;                                                                                      \
  }()

namespace thalweg::detail {

/// Returns null if there is no loader.
void* find_opencl_function(const char* name);

/// Loads the drivers, and returns the devices that can build kernels, in the order of their indices.
std::vector<cl_device_id> list_opencl_handles();

/// Calls `get_info(arguments..., size, value, size_result)`, one of the clGet*Info functions, for a value of
/// type T. Returns T{} if that fails.
template <class T, class... Arguments>
T query_value(auto* get_info, Arguments... arguments) {
  T value{};
  get_info(arguments..., sizeof(T), static_cast<void*>(&value), nullptr);
  return value;
}

/// Like query_value(), for a string.
template <class... Arguments>
std::string query_text(auto* get_info, Arguments... arguments) {
  std::size_t size = 0;
  if (get_info(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size + 1, '\0');
  get_info(arguments..., size, text.data(), nullptr);
  text.resize(text.find('\0'));
  return text;
}

}  // namespace thalweg::detail
