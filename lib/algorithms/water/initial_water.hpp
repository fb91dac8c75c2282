#pragma once

#include <span>
#include <vector>

#include "algorithms/drainage/water_bodies.hpp"
#include "algorithms/water/overland.hpp"

namespace thalweg {

/// Holds cells dry, so that they remove all water that reaches them.
inline constexpr double sink_level = -1e9;

inline bool is_water_source(const Boundary& boundary) {
  return boundary.kind == Boundary::Kind::level && boundary.level.get_max_value() > sink_level;
}

struct InitialWater {
  int filled_lake_count = 0;
  std::vector<WaterBody> held_seas;
};

/// Completes the initial depth and the boundaries of `inputs`:
/// - Unless it has an initial depth, the ground that is connected to a held level and below it is wet, and
/// each
///   lake of `water` is full.
/// - Each sea is held at its level, unless `inputs` already wets it, holds it or encloses it in walls.
///
/// `surface` has heights in enclosed nodata, and `bed` is the same with NaN in solid cells. `overflow_levels`
/// has the level at which each body overflows.
InitialWater add_initial_water(const Terrain& surface, const Grid<float>& bed, const WaterBodies& water,
                               std::span<const float> overflow_levels, OverlandInputs& inputs);

}  // namespace thalweg
