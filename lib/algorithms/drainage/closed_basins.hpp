#pragma once

#include "algorithms/drainage/depressions.hpp"

namespace thalweg {

/// The depressions that runoff could not fill.
struct ClosedBasins {
  std::size_t count = 0;
  double catchment_area = 0;  ///< Square metres that drain to them.
};

/// Keeps each depression whose volume exceeds `runoff_depth` metres over all the area that drains to it,
/// unless it looks like an artefact or one of `stream_lines` runs through it, and updates `depressions` to
/// match.
ClosedBasins close_basins(const Surface& surface, Depressions& depressions, double runoff_depth,
                          const std::vector<std::vector<Vertex>>& stream_lines);

}  // namespace thalweg
