#pragma once

#include <span>

#include "device/backend.hpp"

namespace thalweg::detail {

/// Throws std::logic_error unless `arguments` have the number and types of `kernel.checked_parameters`.
void check_arguments(const KernelState& kernel, std::span<const Kernel::Argument> arguments);

}  // namespace thalweg::detail
