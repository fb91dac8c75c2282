#pragma once

#include <optional>
#include <string>

#include "thalweg/export.hpp"

namespace thalweg {

/// PoCL, an OpenCL driver for CPUs, offers no device unless it can write to its kernel cache. If it cannot,
/// this returns a private temporary directory, which is created once and deleted at exit. Otherwise it
/// returns nothing.
///
/// The library never changes the environment. A program that selects PoCL without a writable home directory
/// sets POCL_CACHE_DIR to the result, before its first use of OpenCL.
THALWEG_EXPORT std::optional<std::string> get_fallback_kernel_cache();

}  // namespace thalweg
