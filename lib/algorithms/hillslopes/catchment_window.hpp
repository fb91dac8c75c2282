#pragma once

#include "algorithms/hillslopes/watersheds.hpp"

namespace thalweg {

/// Like drain_to_network(), with the same bits for the land that drains through any of `outlet_cells`. Other
/// land may have no target, or a wrong one that is not upstream of an outlet. If the catchments lie close
/// together, only a window around them is swept.
DrainedNetwork drain_to_outlets(const Drainage& drainage, Network network,
                                const SpillableVector<CellIndex>& outlet_cells,
                                const Progress& progress = ignore_progress);

}  // namespace thalweg
