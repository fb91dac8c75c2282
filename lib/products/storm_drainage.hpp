#pragma once

#include "algorithms/drainage/cuts.hpp"
#include "algorithms/drainage/water_bodies.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

/// What a storm takes from the drainage network. It holds no grid, so drainage is freed before the
/// simulation.
struct StormDrainage {
  Cuts cuts;
  SpillableVector<float> cut_areas;  ///< Square metres that drain through each of `cuts.breaches`.
  WaterBodies water;
  SpillableVector<float> overflow_levels;  ///< For each of `water.bodies`.
};

/// Its result is on the file's grid, also where drainage is on an unwrapped one.
extern const Stage<StormDrainage> storm_drainage_stage;

}  // namespace thalweg
