#pragma once

#include <vector>

#include "grid/terrain.hpp"

namespace thalweg {

/// Polygons along cell sides, valid by the OGC's rules: each is an outer ring and then its holes, and rings
/// touch only at points.
using Outline = std::vector<std::vector<std::vector<Vertex>>>;

/// Outlines the regions of a grid of labels, where each label from 1 up is a region. After one pass over the
/// grid, the time is proportional to the regions' perimeters.
class Outlines {
 public:
  /// `parents[label]` is the enclosing region that also covers that label's cells, or 0. `parents[0]` is
  /// unused.
  Outlines(const GridContext& context, const Grid<std::int32_t>& labels,
           const std::vector<std::int32_t>& parents);

  /// Safe to call from several threads.
  [[nodiscard]] Outline get_outline(std::int32_t label) const;

 private:
  /// A horizontal side, directed clockwise on the map: eastward above its region, and westward below.
  struct Side {
    std::int32_t y;
    std::int32_t from;
    std::int32_t to;
  };

  SpillableVector<Side> sides_;    ///< Grouped by label.
  std::vector<std::size_t> ends_;  ///< For each label, the index past its last side.
};

}  // namespace thalweg
