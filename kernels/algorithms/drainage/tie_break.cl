// Applies TieBreakOrder to the steps from a cell to its neighbours.
#pragma once
#include "algorithms/drainage/tie_break.h"
#include "common/neighbours.cl"

// The order of get_position_rank() on the step to neighbour k, from -4 to 4.
INLINE int get_step_rank(TieBreakOrder tie_break, int k) {
  return (3 * tie_break.major_x + tie_break.minor_x) * get_step_x(k) +
         (3 * tie_break.major_y + tie_break.minor_y) * get_step_y(k);
}

// A positive number that grows with get_step_rank(), and has k in its low three bits.
INLINE int get_step_key(TieBreakOrder tie_break, int k) { return 8 * (get_step_rank(tie_break, k) + 5) + k; }
