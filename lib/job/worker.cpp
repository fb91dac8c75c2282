#include "thalweg/worker.hpp"

#include <format>

#include "execution/tasks.hpp"
#include "job/device_selection.hpp"
#include "job/memory_plan.hpp"
#include "platform/strings.hpp"

namespace thalweg {

struct Worker::State {
  std::string scratch_directory;
  std::string device_choice;
  std::optional<Device> device;
};

Worker::Worker(std::string scratch_directory, std::string device)
    : state_(std::make_unique<State>(State{std::move(scratch_directory), std::move(device)})) {}

Worker::~Worker() = default;

void Worker::serve(const std::string& task_name) {
  // dask_driver.py recognises a failure by this prefix among whatever an OpenCL driver prints.
  const std::string prefix = std::format("task {} failed: ", task_name);
  try {
    if (task_name.empty()) throw Error("the task name is empty");
    if (!state_->device)
      state_->device.emplace(
          rank_devices_for_tiles(list_candidate_devices(state_->device_choice), state_->device_choice)
              .front());
    serve_task(*state_->device, to_path(state_->scratch_directory) / to_path(task_name));
  } catch (const DeviceError& error) {
    throw DeviceError(prefix + error.cause(), error.remedy());
  } catch (const Error& error) {
    throw Error(prefix + error.cause(), error.remedy());
  } catch (const std::exception& error) {
    throw Error(prefix + error.what());
  }
}

}  // namespace thalweg
