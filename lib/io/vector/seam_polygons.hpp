#pragma once

#include "io/vector/layer.hpp"

namespace thalweg {

/// Converts the parts of a multipolygon from the unwrapped grid to the raster's own columns, and splits those
/// that cross the raster's side.
std::vector<Polygon> fold_polygons(std::span<const Polygon> parts, const ColumnWrap& wrap);

}  // namespace thalweg
