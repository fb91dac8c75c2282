#pragma once

#include <filesystem>

namespace thalweg {

/// Returns the canonical path of the library or executable that contains the static `variable`, or an empty
/// path. Call it while the module loads: the module's path may be relative to a working directory that later
/// changes.
std::filesystem::path find_module_path(const void* variable);

}  // namespace thalweg
