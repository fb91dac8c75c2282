#pragma once

#include <iosfwd>
#include <string>

namespace thalweg {

/// The child process's part of probe_device(). Runs a kernel on each device that the option value `device`
/// allows, and writes a line to `output` after each completed step.
void run_probe_kernels(const std::string& device, std::ostream& output);

/// Returns probe_device() of `device` if require_device_probe() has been called, and otherwise `device`.
std::string apply_required_probe(const std::string& device);

}  // namespace thalweg
