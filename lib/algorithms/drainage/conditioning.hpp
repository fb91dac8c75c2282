#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// A surface with its cuts made, and the depressions that remain.
struct ConditionedSurface {
  Descent descent;
  Depressions depressions;
  Cuts cuts;
  std::size_t depression_count = 0;  ///< Before banks were breached.
};

/// Returns the heights lowered to the cuts, as apply_cuts() does.
using CutFunction = std::function<Grid<float>(const GridContext&, const Grid<float>&, const Cuts&)>;

/// Burns lines and breaches narrow banks. It closes no basin, so `settings.runoff_depth` has no effect.
ConditionedSurface condition_surface(const Surface& surface, const DrainageSettings& settings,
                                     const Progress& progress, const CutFunction& cut_banks = apply_cuts);

}  // namespace thalweg
