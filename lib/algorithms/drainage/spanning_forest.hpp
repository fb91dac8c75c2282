#pragma once

#include <vector>

#include "algorithms/drainage/depressions.h"
#include "execution/cells.hpp"

namespace thalweg {

/// Returns the minimum spanning forest of `passes`, in the order of is_lower_pass(). No other of these passes
/// can be in the forest of any superset. Each pass must be a different step, between two different basins.
std::vector<Pass> find_spanning_forest(const GridContext& tile, const TieBreakOrder& tie_break,
                                       const DeviceList<Pass>& passes, std::size_t basin_count);

/// Sorts in the order of is_lower_pass(). It is quick if `passes` are in that order already.
void sort_passes(const HostView<Pass>& passes, const TieBreakOrder& tie_break);

}  // namespace thalweg
