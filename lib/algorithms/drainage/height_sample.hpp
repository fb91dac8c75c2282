#pragma once

#include "algorithms/drainage/level_regions.hpp"

namespace thalweg {

/// The heights of a set of cells, in metres.
struct HeightSample {
  SpillableVector<float> heights;  ///< get_quantile() reorders them.
  double local_noise = 0;  ///< The standard deviation that explains the differences between nearby cells.

  /// `fraction` is from 0 to 1. NaN if there are no heights.
  [[nodiscard]] float get_quantile(double fraction) const;
  /// The root mean square of the differences from `level`.
  [[nodiscard]] double get_deviation(float level) const;
};

/// Samples the cells of `runs`.
HeightSample sample_heights(const LevelRegions& regions, const PatchRuns& runs);

/// Samples the cells with data across each face of the region at `index`. It leaves `local_noise` at 0.
HeightSample sample_rim(const LevelRegions& regions, std::uint32_t index);

}  // namespace thalweg
