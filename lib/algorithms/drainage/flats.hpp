#pragma once

#include "algorithms/drainage/flats.h"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Directs each FLAT cell toward a seed of `seed_kind` (SEEDS_AT_EXITS or SEEDS_AT_EXITS_AND_EDGE) and away
/// from higher ground. Cells that reach no seed get `undrained_code`. An untiled job updates `directions` in
/// place.
Grid<std::uint8_t> drain_flats(const Surface& surface, const Grid<std::uint8_t>& directions,
                               std::int32_t seed_kind, std::uint8_t undrained_code, const Progress& progress);

}  // namespace thalweg
