#pragma once

#include "algorithms/drainage/depression_hierarchy.hpp"
#include "execution/cells.hpp"

namespace thalweg {

inline const Program ponding_program{"algorithms/drainage/ponding.cl"};

/// Metres of runoff from each cell: `scale`, times `pattern` unless that is empty.
struct Runoff {
  double scale = 0;
  Grid<float> pattern;  ///< Not negative.
};

/// Standing water. Volumes are cubic metres.
struct Ponding {
  Grid<float> depth;  ///< Metres; NaN for nodata.
  double runoff_volume = 0;
  double stored_volume = 0;
  double outflow_volume = 0;
};

/// Measures all of `depressions`, which must all overflow. They may be those of `surface` with cuts, which
/// then convey water but store none.
DepressionHierarchy measure_all_depressions(const Surface& surface, const Depressions& depressions);

/// Lets `runoff` fill, spill and merge the depressions (Barnes, Callaghan and Wickert 2021). `surface` and
/// `depressions` are as for measure_all_depressions().
Ponding compute_ponding(const Surface& surface, const Depressions& depressions, const Runoff& runoff,
                        const Progress& progress = ignore_progress);

}  // namespace thalweg
