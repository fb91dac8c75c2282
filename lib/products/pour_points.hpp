#pragma once

#include "algorithms/hillslopes/snapping.hpp"
#include "io/vector/features.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

/// The user's points, and the cell that each was moved to.
struct PourPoints {
  Points input;
  std::vector<Snap> snaps;
};

bool has_pour_points(const StageContext& stage);
bool has_expected_areas(const StageContext& stage);

/// The options that read_pour_points() reads.
std::vector<const Option*> get_pour_point_options();

/// Reads the points and snaps them to the network, with a notice for each doubtful choice. It needs
/// drainage_stage and accumulation_stage.
PourPoints read_pour_points(StageContext& stage, const DrainedNetwork& drained);

}  // namespace thalweg
