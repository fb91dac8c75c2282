#pragma once

#include "algorithms/drainage/surface.hpp"
#include "grid/patches.hpp"

namespace thalweg {

/// A cell of a gap between tiles, with the height that is interpolated across the gap.
struct GapCell {
  CellIndex cell;
  float height;
};

/// Finds the gaps among the runs of nodata `outside`: long, narrow strips across which the slope of the
/// ground continues. That excludes a strait or an estuary, toward which the ground falls from both sides.
SpillableVector<GapCell> find_gaps(const GridContext& context, const HostView<const float>& height,
                                   const SpillableVector<PatchRun>& outside);

}  // namespace thalweg
