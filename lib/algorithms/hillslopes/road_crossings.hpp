#pragma once

#include "algorithms/hillslopes/watersheds.hpp"

namespace thalweg {

/// The culverts that a set of lines needs, in the order of the lines and along each line.
struct RoadCrossings {
  std::vector<Vertex> positions;          ///< On the line.
  std::vector<std::size_t> line_indices;  ///< The line of each.
  SpillableVector<CellIndex> cells;       ///< The last channel cell before the line.
  std::vector<MergedOutlet> merged_outlets;
};

/// Finds where the network crosses `lines`. A crossing takes over the smaller ones within `spacing` metres,
/// and is left out if they drain less than `min_area` square metres in all. A channel that runs along a line
/// crosses it once, where it leaves.
RoadCrossings find_road_crossings(const DrainedNetwork& drained,
                                  const std::vector<std::vector<Vertex>>& lines, double spacing,
                                  double min_area, const Progress& progress = ignore_progress);

}  // namespace thalweg
