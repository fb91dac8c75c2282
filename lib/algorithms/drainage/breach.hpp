#pragma once

#include "algorithms/drainage/cuts.hpp"
#include "algorithms/drainage/depressions.hpp"

namespace thalweg {

/// Cuts each pond or dammed water body through a bank of at most `settings.bank_width` metres, where the
/// ground fits a culvert or a bridge, and adds the cuts to `cuts`. Returns whether it added any.
bool breach_banks(const Surface& surface, const Depressions& depressions, const CutSettings& settings,
                  Cuts& cuts);

}  // namespace thalweg
