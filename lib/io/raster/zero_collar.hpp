#pragma once

#include "grid/terrain.hpp"

namespace thalweg {

/// Sets to NaN the collar that warping or clipping leaves in a file with no nodata value: patches of `zero`
/// that touch the outside and meet the terrain in a cliff. Returns the count of those cells. `height` is in
/// metres, indexed like a grid, and NaN in its padding.
std::int64_t remove_zero_collar(const GridContext& context, const HostView<float>& height, float zero);

}  // namespace thalweg
