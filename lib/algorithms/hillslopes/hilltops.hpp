#pragma once

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// Selects the lines of `divides`, a result of mark_ridges(), that are convex and away from channels and
/// water. The result is 1 on them, as lines one cell wide, 0 elsewhere, and 255 for nodata.
Grid<std::uint8_t> mark_hilltops(const Drainage& drainage, const DrainageTargets& targets,
                                 const Grid<std::uint8_t>& divides);

}  // namespace thalweg
