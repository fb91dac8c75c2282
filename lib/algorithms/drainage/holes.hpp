#pragma once

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Gives heights to the holes of `surface`, and marks them as COVER_HOLE. HoleTreatment::bridged does the
/// same for gaps between tiles.
void close_holes(Surface& surface, HoleTreatment treatment);

}  // namespace thalweg
