#pragma once

#include "algorithms/channels/overfill.hpp"
#include "algorithms/drainage/flow.hpp"
#include "algorithms/fields/tubes.hpp"
#include "products/surface.hpp"

namespace thalweg {

/// Shared by the wetness index and the reaches' steepness.
extern const Option minimum_slope;

extern const Stage<Drainage> drainage_stage;
/// The flow field alone, so that the filled heights of drainage_stage can be freed before a sweep.
extern const Stage<FlowField> flow_stage;
extern const Stage<Overfill> overfill_stage;
/// Surface::height alone.
extern const Stage<Grid<float>> height_stage;
extern const Stage<FlowField> uphill_stage;
/// The sweep of unweighted area.
extern const Stage<Accumulation> accumulation_stage;

}  // namespace thalweg
