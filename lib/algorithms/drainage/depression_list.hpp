#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// The least depth in metres, and volume in cubic metres, of a listed depression.
struct DepressionLimits {
  double min_depth = 0;
  double min_volume = 0;
};

/// A depression filled to its spill level. Measures are metres on the ground, and include its children.
struct ListedDepression {
  std::int32_t parent_id = 0;
  double area = 0;
  double volume = 0;
  double depth = 0;
  float spill_level = 0;
  Vertex spill_point;  ///< The centre of the saddle's cell, in columns and rows.
  /// What drains to it when all overflows, except its siblings and closed basins.
  double catchment_area = 0;
  double runoff_to_fill = 0;  ///< The least uniform runoff that fills it, or infinity.
  bool is_closed = false;     ///< Whether the flow field ends in it.
};

struct DepressionList {
  /// By falling volume, so a parent precedes its children. An id is an index plus 1.
  SpillableVector<ListedDepression> depressions;
  Grid<std::int32_t> labels;  ///< The id of the innermost depression that floods each cell, 0, or nodata.
};

/// Lists the depressions within `limits` that remain after the cuts of `settings`. A parent is listed only if
/// it joins several listed children.
DepressionList list_depressions(const Surface& surface, const DrainageSettings& settings,
                                const DepressionLimits& limits, const Progress& progress = ignore_progress);

/// A copy of DepressionList::labels with nodata in the holes of the data, which are otherwise labelled.
Grid<std::int32_t> mask_label_holes(const Surface& surface, const Grid<std::int32_t>& labels);

}  // namespace thalweg
