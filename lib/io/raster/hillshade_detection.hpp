#pragma once

#include "grid/terrain.hpp"

namespace thalweg {

/// Returns whether a raster of values from 0 to 255 is a hillshade or a photograph instead of a DEM.
/// `heights` are the stored values times `metres_per_unit`, and `max_height` is their maximum.
bool looks_like_hillshade(const GridContext& context, const HostView<float>& heights, float max_height,
                          double metres_per_unit);

}  // namespace thalweg
