#pragma once

#include <array>
#include <vector>

#include "algorithms/water/overland_types.h"
#include "grid/terrain.hpp"

namespace thalweg {

/// The offsets of a cell's west, east, north and south neighbours.
inline std::array<CellIndex, 4> get_side_offsets(const Shape& shape) {
  return {-1, 1, -shape.pitch, shape.pitch};
}

/// Returns the cells next to the raster's edge or to nodata, in row order. A slope is negative where the
/// ground rises toward the edge, except for a bump in the bed of a stream, where it is 0.
std::vector<OpenEdgeCell> find_edge_cells(const Terrain& terrain);

/// Returns the heights with each enclosed nodata hole set to the lowest height on its boundary, so that it
/// neither dams a river nor drains it.
Grid<float> fill_nodata_holes(const Terrain& terrain);

/// Returns `heights` with NaN where `solid`, which is empty or indexed like a grid, is nonzero.
Grid<float> mask_solid_cells(const GridContext& context, const Grid<float>& heights,
                             const SpillableVector<std::uint8_t>& solid);

/// Returns `pattern` with `value` in the cells that have a `bed` but no data in `terrain`. An empty pattern
/// stands for 1 everywhere, and stays empty if there is no such cell.
Grid<float> set_in_holes(const Terrain& terrain, const Grid<float>& bed, const Grid<float>& pattern,
                         float value);

}  // namespace thalweg
