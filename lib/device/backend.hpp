// What Device, RawBuffer and Kernel need from a kind of device. Private to this directory.
#pragma once

#include <array>
#include <exception>
#include <span>
#include <vector>

#include "device/buffer.hpp"
#include "storage/page_pool.hpp"
#include "thalweg/error.hpp"

namespace thalweg::detail {

using Extents = std::array<std::size_t, 2>;

inline Message suggest_another_device() { return "choose another device with " + Message::option("device"); }

/// An allocation on a device. Its operations take effect in the order of the device's queue.
class BackendMemory {
 public:
  BackendMemory() = default;
  BackendMemory(const BackendMemory&) = delete;
  BackendMemory& operator=(const BackendMemory&) = delete;
  virtual ~BackendMemory() = default;

  /// Returns the value that a kernel's pointer parameter is set to.
  [[nodiscard]] virtual void* get_handle() const = 0;
  virtual void fill(std::span<const std::byte> pattern) const = 0;
  virtual void read(std::size_t offset, std::size_t bytes, void* destination) const = 0;
  virtual void write(std::size_t offset, std::size_t bytes, const void* source) const = 0;
  virtual void copy_from(const BackendMemory& source, std::size_t offset, std::size_t bytes) const = 0;
  [[nodiscard]] virtual void* map(RawBuffer::Access access) const = 0;
  virtual void unmap(void* address) const noexcept = 0;
};

struct KernelParameter {
  std::string type;  ///< Without qualifiers and spaces, such as "float*".
  std::string name;
};

/// The bytes of a value, or of a buffer's handle.
using ArgumentBytes = std::span<const std::byte>;

class BackendKernel {
 public:
  BackendKernel() = default;
  BackendKernel(const BackendKernel&) = delete;
  BackendKernel& operator=(const BackendKernel&) = delete;
  virtual ~BackendKernel() = default;

  /// Returns an empty list if the device does not report parameters.
  [[nodiscard]] virtual std::vector<KernelParameter> list_parameters() const = 0;
  [[nodiscard]] virtual std::size_t get_max_group_size() const = 0;
  virtual void enqueue(Extents group_counts, Extents group_size,
                       std::span<const ArgumentBytes> arguments) const = 0;
};

/// A device with one in-order queue. It must outlive its memory and kernels.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::unique_ptr<BackendMemory> allocate(std::size_t bytes) const = 0;
  /// Lets a CPU's kernels use `pages` without a copy. Once the result is destroyed, no kernel uses them.
  [[nodiscard]] virtual std::unique_ptr<BackendMemory> wrap_host_memory(std::span<std::byte> pages,
                                                                        bool is_read_only) const = 0;
  [[nodiscard]] virtual std::unique_ptr<BackendKernel> load_kernel(std::string_view file,
                                                                   const std::string& name,
                                                                   const std::string& defines) = 0;
  /// Returns the maximum number of work-items along each axis of a work-group.
  [[nodiscard]] virtual Extents get_max_group_extents() const = 0;
  [[nodiscard]] virtual bool supports_barriers() const = 0;
  [[nodiscard]] virtual bool has_device_fence() const = 0;
  virtual void finish() const = 0;
};

std::unique_ptr<Backend> create_builtin_backend(const DeviceInfo& info);
std::unique_ptr<Backend> create_opencl_backend(const DeviceInfo& info);

[[noreturn]] void throw_out_of_memory(const DeviceInfo& device, std::size_t bytes);

struct DeviceState {
  DeviceInfo info;
  std::unique_ptr<Backend> backend;
  bool checks_arguments = false;  ///< See Kernel.
  KernelProfiler profiler;
  std::shared_ptr<PagePool> pages = std::make_shared<PagePool>();
  std::exception_ptr deferred_error;  ///< From a destructor.

  void throw_deferred_error() const {
    if (deferred_error) std::rethrow_exception(deferred_error);
  }
};

/// The order of the members matters: `memory` is destroyed before the pages that it wraps.
struct MemoryState {
  std::shared_ptr<DeviceState> device;
  std::shared_ptr<Mapping> mapping;   ///< Null unless the buffer is a window onto a file.
  std::shared_ptr<void> reservation;  ///< The buffer's part of the memory budget.
  std::shared_ptr<std::byte> pooled_pages;
  std::unique_ptr<BackendMemory> memory;
};

struct KernelState {
  std::shared_ptr<DeviceState> device;
  std::unique_ptr<BackendKernel> kernel;
  std::string name;
  std::vector<KernelParameter> checked_parameters;  ///< Empty if arguments are not checked.
};

}  // namespace thalweg::detail
