#pragma once

#include "algorithms/rays/relief.hpp"
#include "algorithms/rays/viewshed_parameters.h"

namespace thalweg {

/// Metres above the ground.
struct SightHeights {
  double eye = 2;
  double target = 0;
};

/// Returns the number of observers with a clear line of sight to the target above each cell's centre, or the
/// minimum int32 where there is no data. An observer sees its own cell.
Grid<std::int32_t> compute_viewshed(const Terrain& terrain, const std::vector<Observer>& observers,
                                    const SightHeights& heights, const RayParameters& parameters,
                                    const Progress& progress);

}  // namespace thalweg
