#pragma once

#include "algorithms/drainage/cuts.hpp"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Cuts a trench along each of `settings.burn_lines`, and adds it to `cuts`. The trench lies below all
/// adjacent cells, and rises from the line's higher end to its lower one only to leave a pit. Each end is
/// extended to the lowest stream bed nearby.
Surface burn_lines(const Surface& surface, const CutSettings& settings, Cuts& cuts);

}  // namespace thalweg
