#pragma once

#include "algorithms/drainage/surface.hpp"
#include "grid/column_wrap.hpp"

namespace thalweg {

/// Sets one of the two copies of each cell of an unwrapped `terrain` to nodata. The seam between the
/// remaining cells follows the sea and drainage divides, so that each basin is in one piece.
void cut_along_divides(const Terrain& terrain, const ColumnWrap& wrap, const Progress& progress);

/// Borders the seam of `surface` with the heights beyond it, as COVER_HOLE, which adds no area. Without
/// them, the seam would be an outlet for every depression whose rim it follows. Returns `surface` itself if
/// the grid does not wrap.
Surface add_seam_border(Surface surface, const ColumnWrap& wrap);

}  // namespace thalweg
