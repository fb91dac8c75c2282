#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/kernel.hpp"
#include "storage/host_allocator.hpp"
#include "thalweg/devices.hpp"

namespace thalweg {

namespace detail {
struct DeviceState;
struct MemoryState;
}  // namespace detail

class RawBuffer;

/// Receives a launch's kernel name, its duration on an otherwise idle device, and the size of its buffers.
using KernelProfiler =
    std::function<void(const std::string& kernel, std::chrono::duration<double> duration, std::size_t bytes)>;

/// Describes the built-in CPU device without loading OpenCL, so its index is -1. Its `driver` is the
/// instruction set of its kernels.
DeviceInfo describe_builtin_device();

/// Loads the OpenCL drivers, and lists their devices. The list is empty if there is no loader or no driver.
std::vector<DeviceInfo> list_opencl_devices();

/// Throws an Error in a process that was forked after an earlier call, as list_opencl_devices() makes. Such a
/// process lacks the drivers' threads, so its first kernel would never finish.
void check_opencl_not_forked();

/// The built-in CPU device or an OpenCL device, with one in-order queue and its compiled programs. Copies
/// share all of these. Failures throw DeviceError.
class Device {
 public:
  explicit Device(const DeviceInfo& info);

  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] bool is_cpu() const { return info().is_cpu; }
  /// Returns whether a work-group's work-items can share local memory and wait at barriers. Every GPU's can.
  [[nodiscard]] bool supports_barriers() const;
  /// Returns whether the work-groups of a launch can see each other's results; see execution/coherence.cl.
  [[nodiscard]] bool has_device_fence() const;

  /// Returns the same device with its new buffers backed by files in `scratch`, or in memory if that is null.
  [[nodiscard]] Device with_scratch(std::shared_ptr<Scratch> scratch) const;
  /// Null for a job in memory.
  [[nodiscard]] const std::shared_ptr<Scratch>& scratch() const { return scratch_; }
  [[nodiscard]] HostAllocator get_host_allocator() const { return {scratch_, page_pool()}; }
  [[nodiscard]] const std::shared_ptr<PagePool>& page_pool() const;

  /// Kernel `name` of the program whose root is `file` under kernels/, built once for each `defines`
  /// ("-DA=1 -DB"). DEVICE_IS_CPU, HAS_CLANG_BUILTINS and HAS_DEVICE_FENCE are always defined, as 0 or 1.
  /// kernels/programs.cmake must list each `file` and `defines` that a CPU uses.
  [[nodiscard]] Kernel load_kernel(std::string_view file, const std::string& name,
                                   const std::string& defines = {}) const;

  /// A launch with one work-item for each of `count` elements.
  [[nodiscard]] static Launch make_linear_launch(std::size_t count) { return {{count, 1}, {64, 1}, true}; }

  /// For benchmarks. While a profiler is set, each launch waits for the device before and after it runs.
  void set_profiler(KernelProfiler profiler) const;

  /// Waits until every enqueued command has completed.
  void finish() const;
  /// Makes finish() throw `error`, which a destructor has caught.
  void defer_error(std::exception_ptr error) const;
  /// Returns the page pool's free pages to the system.
  void trim() const;

 private:
  friend class RawBuffer;
  std::shared_ptr<detail::DeviceState> state_;
  std::shared_ptr<Scratch> scratch_;
};

/// Receives the completed fraction of a long computation, from 0 to 1. It cancels the computation by
/// throwing.
using Progress = std::function<void(double)>;

/// A Progress for callers that neither display progress nor cancel.
inline void ignore_progress(double /*fraction*/) {}

/// Returns the Progress of a step that covers the fractions from `first` to `last` of `parent_progress`.
inline Progress make_subrange_progress(Progress parent_progress, double first, double last) {
  return [=, parent_progress = std::move(parent_progress)](double fraction) {
    parent_progress(first + (last - first) * fraction);
  };
}

}  // namespace thalweg
