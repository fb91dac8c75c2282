#pragma once

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Makes a body of each patch of `mask` that has heights and is not yet water, and infers its kind and level.
/// `mask` is indexed like a grid. The runs are in no fixed order.
WaterBodies classify_given_water(const Surface& surface, const HostView<std::uint8_t>& mask);

/// Makes a sea of each patch of ground at or below `level` that touches the outside and is not yet water.
WaterBodies find_submerged_ground(const Surface& surface, float level);

}  // namespace thalweg
