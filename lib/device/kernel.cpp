#include "device/kernel.hpp"

#include <algorithm>
#include <chrono>
#include <format>

#include "device/argument_check.hpp"
#include "device/backend.hpp"

namespace thalweg {

std::size_t Kernel::get_max_group_size() const {
  return std::min(state_->kernel->get_max_group_size(), state_->device->backend->get_max_group_extents()[0]);
}

std::array<std::size_t, 2> Kernel::choose_group_size(const Launch& launch) const {
  const detail::DeviceState& device = *state_->device;
  auto [width, height] = launch.group_size;
  while (width > get_max_group_size()) width /= 2;
  while (height > device.backend->get_max_group_extents()[1] ||
         width * height > state_->kernel->get_max_group_size())
    height /= 2;
  const std::array group{width, height};
  if (group != launch.group_size && !launch.group_is_hint) {
    throw DeviceError(
        std::format("{} allows work-groups of {} x {} for kernel {}, which needs {} x {}", device.info.name,
                    width, height, state_->name, launch.group_size[0], launch.group_size[1]),
        detail::suggest_another_device());
  }
  return group;
}

void Kernel::enqueue(const Launch& launch, std::initializer_list<Argument> arguments) const {
  const detail::DeviceState& device = *state_->device;
  device.throw_deferred_error();
  if (!state_->checked_parameters.empty()) detail::check_arguments(*state_, arguments);
  if (launch.item_counts[0] == 0 || launch.item_counts[1] == 0) return;

  std::vector<void*> handles(arguments.size());
  std::vector<detail::ArgumentBytes> argument_bytes;
  argument_bytes.reserve(arguments.size());
  std::size_t buffer_bytes = 0;
  for (const Argument& argument : arguments) {
    const RawBuffer* buffer = argument.buffer;
    if (buffer == nullptr) {
      argument_bytes.emplace_back(static_cast<const std::byte*>(argument.value), argument.value_bytes);
      continue;
    }
    if (buffer->file_)
      throw std::logic_error(state_->name + " was given a file-backed buffer instead of a window onto it");
    void*& handle = handles[argument_bytes.size()];
    if (buffer->state_) handle = buffer->state_->memory->get_handle();
    argument_bytes.push_back(std::as_bytes(std::span(&handle, 1)));
    buffer_bytes += buffer->bytes();
  }

  const auto group_size = choose_group_size(launch);
  const auto count_groups = [&](std::size_t axis) {
    return (launch.item_counts.at(axis) - 1) / group_size.at(axis) + 1;
  };
  if (device.profiler) device.backend->finish();
  const auto start = std::chrono::steady_clock::now();
  state_->kernel->enqueue({count_groups(0), count_groups(1)}, group_size, argument_bytes);
  if (!device.profiler) return;
  device.backend->finish();
  device.profiler(state_->name, std::chrono::steady_clock::now() - start, buffer_bytes);
}

}  // namespace thalweg
