#pragma once

#include "algorithms/drainage/flow.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

extern const Option keep_deeper_than;
extern const Option closed_basin_runoff;

/// Settings in which every depression overflows. It reads `holes` and the options of cuts.
DrainageSettings read_overflow_settings(StageContext& stage);

/// Like read_overflow_settings(), and also reads the two options above.
DrainageSettings read_drainage_settings(StageContext& stage);

}  // namespace thalweg
