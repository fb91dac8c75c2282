#include "device/opencl_api.hpp"

#include "device/device.hpp"
#include "platform/process.hpp"
#include "platform/shared_library.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

#if defined(_WIN32)
constexpr const char* opencl_loader_name = "OpenCL.dll";
#elif defined(__APPLE__)
constexpr const char* opencl_loader_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* opencl_loader_name = "libOpenCL.so.1";
#endif

/// Calls `get_handles(arguments..., capacity, handles, count)`. Returns nothing if that fails, which is how
/// the loader reports that there is no driver. So one broken driver does not hide the others.
template <class Handle, class... Arguments>
std::vector<Handle> query_handles(auto* get_handles, Arguments... arguments) {
  cl_uint count = 0;
  if (get_handles == nullptr || get_handles(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  if (get_handles(arguments..., count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

DeviceInfo describe_opencl_device(cl_device_id device, int index) {
  using detail::query_text, detail::query_value;
  auto* const get_info = OPENCL(clGetDeviceInfo);
  // An accelerator has memory and work-groups of its own, like a GPU. Oclgrind reports every type.
  constexpr cl_device_type types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
  const bool is_cpu =
      (query_value<cl_device_type>(get_info, device, CL_DEVICE_TYPE) & types) == CL_DEVICE_TYPE_CPU;
  auto* const platform = query_value<cl_platform_id>(get_info, device, CL_DEVICE_PLATFORM);
  return {.index = index,
          .name = query_text(get_info, device, CL_DEVICE_NAME),
          .platform = query_text(OPENCL(clGetPlatformInfo), platform, CL_PLATFORM_NAME),
          .driver = query_text(get_info, device, CL_DRIVER_VERSION),
          .is_cpu = is_cpu,
          .shares_host_memory =
              is_cpu || query_value<cl_bool>(get_info, device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
          .compute_units = query_value<cl_int>(get_info, device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .memory_bytes = query_value<cl_ulong>(get_info, device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .largest_buffer_bytes = query_value<cl_ulong>(get_info, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

}  // namespace

void check_opencl_not_forked() {
  static const std::int64_t first_process_id = get_process_id();
  if (get_process_id() == first_process_id) return;
  throw Error("OpenCL cannot run in a process that was forked after using it",
              "set " + Message::option("device", "cpu") +
                  ", or spawn new worker processes, as with Python's multiprocessing.get_context(\"spawn\")");
}

void* detail::find_opencl_function(const char* name) {
  static const SharedLibrary loader(opencl_loader_name);
  return loader.find_symbol(name);
}

std::vector<cl_device_id> detail::list_opencl_handles() {
  check_opencl_not_forked();
  std::vector<cl_device_id> usable_devices;
  for (cl_platform_id platform : query_handles<cl_platform_id>(OPENCL(clGetPlatformIDs))) {
    for (cl_device_id device :
         query_handles<cl_device_id>(OPENCL(clGetDeviceIDs), platform, cl_device_type{CL_DEVICE_TYPE_ALL})) {
      if (query_value<cl_bool>(OPENCL(clGetDeviceInfo), device, CL_DEVICE_AVAILABLE) != CL_FALSE &&
          query_value<cl_bool>(OPENCL(clGetDeviceInfo), device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE) {
        usable_devices.push_back(device);
      }
    }
  }
  return usable_devices;
}

std::vector<DeviceInfo> list_opencl_devices() {
  std::vector<DeviceInfo> list;
  for (cl_device_id device : detail::list_opencl_handles())
    list.push_back(describe_opencl_device(device, static_cast<int>(list.size())));
  return list;
}

}  // namespace thalweg
