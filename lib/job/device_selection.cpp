#include "job/device_selection.hpp"

#include "device/device.hpp"
#include "device/probe.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

std::vector<DeviceInfo> list_candidate_devices(const std::string& choice, bool may_prefer_gpu,
                                               const std::function<void(const Message&)>& log_notice) {
  if (choice != "auto" && choice != "cpu") {
    apply_required_probe(choice);
    return devices();
  }
  std::vector candidates{describe_builtin_device()};
  if (choice == "cpu" || !may_prefer_gpu) return candidates;
  try {
    if (apply_required_probe(choice) != choice) throw Error("a GPU's OpenCL driver crashed in a probe");
    for (const DeviceInfo& device : list_opencl_devices()) {
      if (!device.is_cpu) candidates.push_back(device);
    }
  } catch (const Error& error) {
    if (log_notice) log_notice(error.cause() + "; using the CPU");
  }
  return candidates;
}

}  // namespace thalweg
