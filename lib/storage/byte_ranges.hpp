#pragma once

#include <cstddef>
#include <span>

#include "storage/host_view.hpp"

namespace thalweg {

/// The size of `destination` must be a multiple of that of `pattern`.
void fill_with_pattern(std::span<std::byte> destination, std::span<const std::byte> pattern);

/// Like fill_with_pattern(), on all cores.
void fill_in_parallel(const HostView<std::byte>& destination, std::span<const std::byte> pattern);

/// Copies `source` to `destination`, which has the same size and does not overlap it, on all cores.
void copy_in_parallel(const HostView<const std::byte>& source, const HostView<std::byte>& destination);

}  // namespace thalweg
