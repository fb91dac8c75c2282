#pragma once

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Adds the cells of `found` that are not yet water to `surface`: lists them, sets their cover, and gives
/// each lake and sea one height. The runs of `found` may overlap, and be in any order. Bodies are numbered
/// anew, in the order of their first cells.
void mark_water(Surface& surface, const WaterBodies& found);

/// Flags the water cells that have no data as holes in `flow`, so that products keep them as nodata.
void flag_water_holes(const Surface& surface, const Grid<std::uint32_t>& flow);

}  // namespace thalweg
