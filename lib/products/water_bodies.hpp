#pragma once

#include "pipeline/stage.hpp"

namespace thalweg {

/// The square metres that drain to each water body.
extern const Stage<SpillableVector<double>> water_catchment_stage;

/// Writes the layer `water_bodies`. It needs drainage_stage and water_catchment_stage.
void write_water_body_layer(StageContext& stage, Output& output);

}  // namespace thalweg
