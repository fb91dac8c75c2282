// A mock OpenCL driver, which the tests build. It aborts while loading if CRASH_IN_LOADING is defined, and
// otherwise when a context is created for its GPU.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

cl_int copy_info(const void* value, std::size_t size, std::size_t capacity, void* output,
                 std::size_t* output_size) {
  if (output_size != nullptr) *output_size = size;
  if (output != nullptr) std::memcpy(output, value, size < capacity ? size : capacity);
  return CL_SUCCESS;
}

cl_int get_platform_info(cl_platform_id, cl_platform_info name, std::size_t capacity, void* output,
                         std::size_t* size) {
  const std::string_view text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "OpenCL 1.2 mock";
  return copy_info(text.data(), text.size() + 1, capacity, output, size);
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint, cl_device_id* output,
                      cl_uint* count) {
  if ((type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (count != nullptr) *count = 1;
  if (output != nullptr) *output = reinterpret_cast<cl_device_id>(platform);  // Both point to the table.
  return CL_SUCCESS;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t capacity, void* output,
                       std::size_t* size) {
  if (name == CL_DEVICE_PLATFORM) return copy_info(&device, sizeof device, capacity, output, size);
  if (name == CL_DEVICE_NAME || name == CL_DRIVER_VERSION)
    return get_platform_info(nullptr, 0, capacity, output, size);
  const cl_ulong number = name == CL_DEVICE_TYPE              ? CL_DEVICE_TYPE_GPU
                          : name == CL_DEVICE_GLOBAL_MEM_SIZE ? 1ULL << 34
                                                              : 1;
  return copy_info(&number, sizeof number, capacity, output, size);
}

}  // namespace

extern "C" cl_int clIcdGetPlatformIDsKHR(cl_uint, cl_platform_id* output, cl_uint* count) {
#ifdef CRASH_IN_LOADING
  std::abort();
#endif
  static cl_icd_dispatch table{};
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_device_ids;
  table.clGetDeviceInfo = get_device_info;
  table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) -> cl_int { return CL_SUCCESS; };
  table.clCreateContext = [](auto...) -> cl_context { std::abort(); };
  static const cl_icd_dispatch* platform = &table;
  if (count != nullptr) *count = 1;
  if (output != nullptr) *output = reinterpret_cast<cl_platform_id>(&platform);
  return CL_SUCCESS;
}

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view(name) == "clGetPlatformInfo") return reinterpret_cast<void*>(get_platform_info);
  if (std::string_view(name) != "clIcdGetPlatformIDsKHR") return nullptr;
  return reinterpret_cast<void*>(clIcdGetPlatformIDsKHR);
}
