#pragma once

#include <cstdint>

#include "grid/terrain.hpp"

namespace thalweg {

/// Drains the rain on buildings to the ground beside the nearest wall.
class Roofs {
 public:
  /// A roof is a cell that has data in `terrain` and is NaN in `bed`. Roofs that border no ground are
  /// omitted.
  Roofs(const Terrain& terrain, const Grid<float>& bed);

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  /// Returns the depth that each cell of the ground receives when `rain` falls. An empty `rain` is 1.
  [[nodiscard]] Grid<float> compute_runoff(const Grid<float>& rain) const;

 private:
  struct RoofCell {
    CellIndex cell;
    /// Bit i is set if side i of get_side_offsets() is on a shortest path to the ground. Those sides receive
    /// equal parts, so the result does not depend on the grid's orientation.
    std::uint8_t outlet_sides;
  };

  GridContext context_;
  SpillableVector<RoofCell> cells_;  ///< By increasing distance from the ground.
};

}  // namespace thalweg
