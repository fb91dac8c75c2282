#include "device/device.hpp"

#include <format>

#include "device/backend.hpp"
#include "platform/system_info.hpp"
#include "thalweg/job.hpp"

namespace thalweg {

void detail::throw_out_of_memory(const DeviceInfo& device, std::size_t bytes) {
  throw DeviceError(std::format("{} ran out of memory while allocating {} MB", device.name, bytes >> 20),
                    "close other programs, or give a lower " + Message::option("memory"));
}

std::vector<DeviceInfo> devices() {
  auto list = list_opencl_devices();
  list.push_back(describe_builtin_device());
  list.back().index = static_cast<int>(list.size()) - 1;
  return list;
}

std::vector<DeviceInfo> prepared_devices() { return devices(); }

Device::Device(const DeviceInfo& info)
    : state_(std::make_shared<detail::DeviceState>(
          info, info.is_builtin ? detail::create_builtin_backend(info) : detail::create_opencl_backend(info),
          !get_environment_variable("THALWEG_CHECK_KERNEL_ARGUMENTS").empty())) {}

bool Device::supports_barriers() const { return state_->backend->supports_barriers(); }

const DeviceInfo& Device::info() const { return state_->info; }

const std::shared_ptr<PagePool>& Device::page_pool() const { return state_->pages; }

Device Device::with_scratch(std::shared_ptr<Scratch> scratch) const {
  Device copy = *this;
  copy.scratch_ = std::move(scratch);
  return copy;
}

Kernel Device::load_kernel(std::string_view file, const std::string& name, const std::string& defines) const {
  auto kernel = state_->backend->load_kernel(file, name, defines);
  auto parameters =
      state_->checks_arguments ? kernel->list_parameters() : std::vector<detail::KernelParameter>();
  return Kernel(
      std::make_shared<detail::KernelState>(state_, std::move(kernel), name, std::move(parameters)));
}

bool Device::has_device_fence() const { return state_->backend->has_device_fence(); }

void Device::finish() const {
  state_->throw_deferred_error();
  state_->backend->finish();
}

void Device::defer_error(std::exception_ptr error) const { state_->deferred_error = std::move(error); }

void Device::trim() const {
  finish();
  state_->pages->trim();
}

void Device::set_profiler(KernelProfiler profiler) const { state_->profiler = std::move(profiler); }

}  // namespace thalweg
