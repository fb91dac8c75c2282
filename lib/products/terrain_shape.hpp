#pragma once

#include "pipeline/stage.hpp"

namespace thalweg {

extern const Option smoothing_option;

/// Returns a smoothing length in metres. Throws an Error if it spans too many cells of the DEM.
double get_smoothing(const StageContext& stage, const Option& option = smoothing_option);

/// A configure_layout function that validates smoothing_option before any cell is read.
void check_smoothing(const StageContext& stage, Layout& layout);

}  // namespace thalweg
