// The order that breaks ties between equal heights.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// Breaks ties in favour of the DEM's overall downhill side. Unlike a fixed order of cells, this order rotates
// with the DEM, so a flipped or rotated DEM gets the same drainage.
typedef struct TieBreakOrder {
  int32_t major_x, major_y;  // The unit step along a grid axis that is nearest to downhill.
  int32_t minor_x, minor_y;  // The downhill unit step along the other axis.
} TieBreakOrder;

// A total order on positions: a greater rank lies farther down the regional slope.
static inline int64_t get_position_rank(TieBreakOrder order, int32_t x, int32_t y) {
  return (int64_t)(order.major_x * x + order.major_y * y) * 0x100000000L +
         (order.minor_x * x + order.minor_y * y);
}

SHARED_TYPES_END
