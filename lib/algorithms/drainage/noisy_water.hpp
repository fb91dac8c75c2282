#pragma once

#include "algorithms/drainage/level_regions.hpp"

namespace thalweg {

/// The patches of cells whose relief does not grow with distance, as that of noise does not.
SpillableVector<PatchRun> find_trendless_patches(const Surface& surface);

/// Adds a region for each of `patches` whose heights are one level plus noise, extended to its shore.
void add_noisy_regions(LevelRegions& regions, const SpillableVector<PatchRun>& patches);

/// Adds a region for each hole that no region covers, at the level of its rim. Lidar has no returns from calm
/// water. The spread of the rim's heights counts as the region's noise.
void add_hole_regions(LevelRegions& regions, const SpillableVector<PatchRun>& holes);

}  // namespace thalweg
