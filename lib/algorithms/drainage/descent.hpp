#pragma once

#include "algorithms/drainage/edges.hpp"
#include "algorithms/drainage/flow.h"
#include "algorithms/drainage/surface.hpp"
#include "execution/cells.hpp"

namespace thalweg {

/// A single flow direction for each cell, coded as in algorithms/drainage/flow.h. It starts as the steepest
/// descent, and the methods below then lead it across flats and out of pits.
class Descent {
 public:
  explicit Descent(Surface surface, EdgeRules edge_rules = {});

  [[nodiscard]] const Surface& get_surface() const { return surface_; }
  [[nodiscard]] const EdgeRules& get_edge_rules() const { return edge_rules_; }
  [[nodiscard]] const Grid<std::uint8_t>& get_directions() const { return directions_; }

  /// Drains the flats that have an exit at their own height. The cells of other flats get `undrained_code`.
  void drain_open_flats(std::uint8_t undrained_code, const Progress& progress);
  /// Leads each basin out through its entry in SpillTree::outlets.
  void reverse_paths(SpillableVector<std::int64_t> outlets);
  /// Drains the remaining flats to the exits that reverse_paths() made, or to an edge of the data that does
  /// not enclose it.
  void drain_closed_flats(const Progress& progress);
  /// Restricts each closed edge cell to its one direction. Call this last.
  void link_edge_cells();

 private:
  Surface surface_;
  EdgeRules edge_rules_;
  Grid<std::uint8_t> directions_;
};

}  // namespace thalweg
