// Gives each cell a single flow direction: its steepest downhill neighbour, or one of the codes in flow.h.
#pragma once
#include "algorithms/drainage/flow.cl"
#include "algorithms/drainage/surface.h"
#include "algorithms/drainage/tie_break.cl"
#include "execution/data_cells.cl"

// A flag that is added to the flow direction on a path that was reversed to lead out of a pit.
#define REVERSED 16

// The neighbour whose entry in `slopes` is `max_slope`, or FLAT if that is not positive.
INLINE int choose_steepest_direction(TieBreakOrder tie_break, const float* slopes, float max_slope) {
  int key = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) key = max(key, get_step_key(tie_break, k) & -(int)(slopes[k] == max_slope));
  return max_slope > 0 ? key & 7 : FLAT;
}

// The steepest downhill neighbour, or FLAT. If `can_leave`, the ground extends past the edge of the data.
INLINE int find_steepest_direction(Shape shape, Spacing spacing, TieBreakOrder tie_break,
                                   global const float* height, CellIndex cell, bool can_leave) {
  float slopes[8], max_slope = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const float neighbour_height = (k & 1) || !can_leave ? height[get_neighbour_index(shape, cell, k)]
                                                         : get_height_across_face(shape, height, cell, k);
    slopes[k] =
        (height[cell] - neighbour_height) * (1 / get_ground_distance(spacing, get_step_x(k), get_step_y(k)));
    max_slope = max_float(slopes[k], max_slope);
  }
  return choose_steepest_direction(tie_break, slopes, max_slope);
}

kernel void find_steepest_descent(Shape shape, global const Spacing* spacings, TieBreakOrder tie_break,
                                  global const float* height, global const uchar* cover,
                                  global uchar* directions) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_DATA_CELL (shape, height, directions[cell] = OUTSIDE) {
    const int direction = find_steepest_direction(shape, spacing, tie_break, height, cell, true);
    const int land_or_sea_direction = cover[cell] == COVER_SEA ? SEA : direction;
    directions[cell] = is_nan(height[cell]) ? OUTSIDE : land_or_sea_direction;
  }
}
