#pragma once

#include <optional>

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

struct FillSettings {
  HoleTreatment holes = HoleTreatment::lake;
  std::optional<double> keep_deeper_than;  ///< In the unit of the heights.
};

/// Raises each depression to its spill level. Every value in the result is one of the input's.
Grid<float> fill_depressions(const GridContext& context, const Grid<float>& height,
                             const FillSettings& settings = {}, const Progress& progress = ignore_progress);

/// The overload for heights that a float cannot hold. Filling only compares heights, so the device, which may
/// lack doubles, works on their ranks.
Grid<double> fill_depressions(const GridContext& context, const Grid<double>& height,
                              const FillSettings& settings = {}, const Progress& progress = ignore_progress);

}  // namespace thalweg
