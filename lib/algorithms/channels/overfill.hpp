#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// Where the DEM does not resolve a water body's outlet, filling raises the water and its margins to the
/// lowest pass. These depths convert such filled levels back to heights.
struct Overfill {
  struct Entry {
    CellIndex cell = 0;
    float depth = 0;  ///< Metres by which Drainage::level exceeds the surface.
  };
  /// In storage order. Water cells whose neighbours are all water are left out.
  SpillableVector<Entry> entries;

  /// Metres; 0 for a cell without an entry.
  [[nodiscard]] float find_depth(CellIndex cell) const;
};

/// Lists the cells of the filled depressions that hold a lake or a river.
Overfill find_overfill(const Surface& surface, const Drainage& drainage);

}  // namespace thalweg
