#pragma once

#include <functional>
#include <string>
#include <vector>

#include "thalweg/devices.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// Returns the devices among which `choice`, a value of the `device` option, selects. It loads OpenCL only
/// for "gpu", an index, or "auto" with `may_prefer_gpu`. "auto" and "cpu" take no CPU device but the built-in
/// one. If "auto" cannot use OpenCL, the reason goes to `log_notice`.
std::vector<DeviceInfo> list_candidate_devices(const std::string& choice, bool may_prefer_gpu = false,
                                               const std::function<void(const Message&)>& log_notice = {});

}  // namespace thalweg
