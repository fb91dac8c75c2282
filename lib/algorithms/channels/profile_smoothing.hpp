#pragma once

#include "algorithms/channels/profiles.hpp"

namespace thalweg {

inline bool is_on_lake(const Network& network, std::int32_t index) {
  const auto id = network.cells[index].water_body_id;
  return id != 0 && network.water.bodies[id - 1].kind == WaterKind::lake;
}

/// Sets the elevations of the stem's cells, given their chi and raw elevations and the junction's elevation.
///
/// The profile is the taut string in the chi plot that stays within `tolerance` metres of a monotonic fit to
/// the raw elevations. Of all such profiles, it has the least total variation of steepness. So it never rises
/// downstream, a graded river is straight, and a step that is higher than the noise stays. Lakes keep their
/// level.
void smooth_stem(const Network& network, const Stem& stem, double tolerance, double minimum_slope,
                 const SpillableVector<ProfileCell>& cells);

}  // namespace thalweg
