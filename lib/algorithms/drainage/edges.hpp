#pragma once

#include <cmath>

#include "algorithms/drainage/edges.h"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Where flow may leave the data. By default it leaves wherever the ground, extended past the edge, falls.
struct EdgeRules {
  /// Cells that drain inward although the ground falls toward the edge. Ponds can still spill through them.
  SpillableVector<EdgeCell> closed_cells;
  EdgePenalty penalty{0, -HUGE_VALF};

  /// Whether the data end at a divide or at a river's banks, so that every edge cell is closed.
  [[nodiscard]] bool is_enclosing() const { return penalty.max_penalty > 0; }
};

/// A rectangle of data is a clip, and gets the default rules. A mask that the ground rises toward encloses
/// its rivers. Along any other mask, the cells are closed from which flow soon returns to the interior.
EdgeRules choose_edge_rules(const Surface& surface);

}  // namespace thalweg
