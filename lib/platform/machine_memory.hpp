#pragma once

#include "platform/system_info.hpp"

namespace thalweg {

/// Returns the machine's memory, within the resource limits and the control groups of this process.
MemoryLimits get_machine_memory();

}  // namespace thalweg
