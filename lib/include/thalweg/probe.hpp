// Protects a host program, such as one that loads the GDAL driver, from OpenCL drivers that crash or hang.
#pragma once

#include <filesystem>
#include <string>

#include "thalweg/export.hpp"

namespace thalweg {

/// Returns the path of thalweg-opencl-trial in the directory of the library or executable that contains the
/// static `variable`. Call it while that module loads, before the working directory can change.
THALWEG_EXPORT std::filesystem::path locate_probe_program(const void* variable);

/// From now on, each job in this process that needs OpenCL first calls probe_device() with `probe_program`.
/// If the probe fails and the job names no device, it runs on the built-in CPU device with a notice.
THALWEG_EXPORT void require_device_probe(const std::filesystem::path& probe_program);

/// `device` is a value of that option. The first call for each value
/// runs a kernel on the matching devices in `probe_program`, as a child process.
///
/// Returns `device` if the probe completes, and "cpu" if it fails for "auto". "cpu" itself needs no probe.
/// Otherwise throws an Error, as it also does in a process that was forked after an earlier probe.
THALWEG_EXPORT std::string probe_device(const std::filesystem::path& probe_program,
                                        const std::string& device);

}  // namespace thalweg
