#pragma once

#include "algorithms/fields/tubes.hpp"

namespace thalweg {

/// A cell of a wide river from which a centreline starts. It is not a channel head.
struct RiverSource {
  CellIndex cell = 0;
  /// Metres. The line is dropped if it joins another on the water within this length. It is 0 where the main
  /// stem enters the data.
  double min_length = 0;
};

/// For each wide river: the middle of every cross-section at the edge of the data, and the cell farthest from
/// its exit unless the river enters there from beyond the edge.
SpillableVector<RiverSource> find_river_sources(const Drainage& drainage, const Accumulation& accumulation);

}  // namespace thalweg
