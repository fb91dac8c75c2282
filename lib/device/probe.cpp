#include "device/probe.hpp"

#include <cstdint>
#include <format>
#include <future>
#include <map>
#include <mutex>
#include <ostream>
#include <system_error>
#include <tuple>

#include "device/buffer.hpp"
#include "platform/module_path.hpp"
#include "platform/process.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"
#include "thalweg/probe.hpp"

namespace thalweg {
namespace {

// The child process ends a line with each of these. An OpenCL driver may write its own text before them.
constexpr std::string_view drivers_loaded_marker = "drivers loaded";
constexpr std::string_view probe_completed_marker = "probe completed";

/// Only a crash or a hang fails the probe, because a job can recover from an error that the driver reports.
void run_probe_kernel(const DeviceInfo& info) {
  try {
    const Device device(info);
    const Buffer<std::uint32_t> values(device, 64);
    device.load_kernel("execution/probe.cl", "write_indices")(Device::make_linear_launch(values.size()),
                                                              values);
    std::ignore = values.read();
  } catch (const DeviceError&) {
    return;
  }
}

/// Returns whether the probe completed.
bool run_probe_program(const std::filesystem::path& program, const std::string& device) {
  bool has_completed = false;
  std::future<std::vector<DeviceInfo>> device_listing;
  try {
    run_child_process(program, device, [&](const std::string& line) {
      // Loading the drivers here is now known to be safe, and takes as long as the remainder of the probe.
      if (line.ends_with(drivers_loaded_marker))
        device_listing = std::async(std::launch::async, list_opencl_devices);
      if (line.ends_with(probe_completed_marker)) has_completed = true;
    });
  } catch (const std::system_error& error) {
    throw Error(std::format("cannot start {}: {}", to_utf8(program), error.code().message()),
                "install Thalweg's program at that path");
  }
  return has_completed;
}

bool passes_probe(const std::filesystem::path& program, const std::string& device) {
  static std::mutex mutex;
  static std::map<std::string, bool> probe_results;
  const std::scoped_lock lock(mutex);
  if (!probe_results.contains(device)) probe_results.emplace(device, run_probe_program(program, device));
  return probe_results.at(device);
}

/// The argument of require_device_probe(), or an empty path.
struct RequiredProbe {
  std::mutex mutex;
  std::filesystem::path program;
};

RequiredProbe& get_required_probe() {
  static RequiredProbe probe;
  return probe;
}

}  // namespace

void run_probe_kernels(const std::string& device, std::ostream& output) {
  const auto available_devices = list_opencl_devices();
  if (!available_devices.empty()) output << drivers_loaded_marker << '\n' << std::flush;
  for (const DeviceInfo& info : available_devices) {
    if ((!info.is_cpu && (device == "auto" || device == "gpu")) || device == std::to_string(info.index)) {
      run_probe_kernel(info);
    }
  }
  output << probe_completed_marker << '\n' << std::flush;
}

std::filesystem::path locate_probe_program(const void* variable) {
  return find_module_path(variable).replace_filename("thalweg-opencl-trial").concat(executable_suffix);
}

std::string probe_device(const std::filesystem::path& probe_program, const std::string& device) {
  if (device == "cpu") return device;
  check_opencl_not_forked();
  if (passes_probe(probe_program, device)) return device;
  if (device == "auto") return "cpu";
  throw Error("an OpenCL driver crashed or hung in a probe",
              "update or remove it, or set " + Message::option("device", "cpu"));
}

void require_device_probe(const std::filesystem::path& probe_program) {
  const std::scoped_lock lock(get_required_probe().mutex);
  get_required_probe().program = probe_program;
}

std::string apply_required_probe(const std::string& device) {
  std::unique_lock lock(get_required_probe().mutex);
  const std::filesystem::path program = get_required_probe().program;
  lock.unlock();
  return program.empty() ? device : probe_device(program, device);
}

}  // namespace thalweg
