#pragma once

#include <map>
#include <string>
#include <string_view>

namespace thalweg {

/// The text of each embedded kernel file, by its path under kernels/.
using KernelFiles = std::map<std::string_view, std::string_view>;

const KernelFiles& get_kernel_files();

/// Called during static initialisation by the sources that thalweg_embed_kernels() generates. Returns true.
bool register_kernel_files(KernelFiles files);

/// The file with its `#include "path"` lines expanded. `#line` markers keep compiler messages accurate.
std::string expand_kernel_source(std::string_view path);

}  // namespace thalweg
