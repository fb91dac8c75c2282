#pragma once

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

// Both functions return their runs in no fixed order. Water at `sea_level` that touches the outside is a sea
// on less evidence than other water needs. `sea_level` may be NaN.

/// Finds the lakes, wide rivers and seas that are flats or staircases of flats.
WaterBodies detect_flat_water(const Surface& surface, float sea_level);

/// Finds the lakes and seas that are noise or holes, apart from the water that `surface` already has.
WaterBodies detect_unflattened_water(const Surface& surface, float sea_level, bool has_holes);

}  // namespace thalweg
