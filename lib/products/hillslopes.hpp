#pragma once

#include "algorithms/channels/drainage_targets.hpp"
#include "products/channels.hpp"

namespace thalweg {

extern const Stage<DrainageTargets> drainage_target_stage;
/// The same targets, with their distances. A stage that reads them depends on both, so that the plan counts
/// their memory.
extern const Stage<DrainageTargets> target_distance_stage;
/// ProfileCell::raw_elevation for each channel cell.
extern const Stage<SpillableVector<float>> raw_elevation_stage;
/// The id of the reach that each cell drains to.
extern const Stage<Grid<std::int32_t>> basins_stage;
/// The product `ridges`.
extern const Stage<Grid<std::uint8_t>> hilltop_stage;

}  // namespace thalweg
