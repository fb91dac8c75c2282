// The eight neighbours, clockwise from east, so that 1 << k is ESRI's D8 code, as in neighbours.hpp.
#pragma once
#include "common/grid.cl"

enum { EAST, SOUTH_EAST, SOUTH, SOUTH_WEST, WEST, NORTH_WEST, NORTH, NORTH_EAST };

// The constants hold each offset plus one in two bits: on a GPU, arithmetic is faster than a table.
INLINE int get_step_x(int k) { return (0x901A >> 2 * k & 3) - 1; }
INLINE int get_step_y(int k) { return (0x01A9 >> 2 * k & 3) - 1; }
INLINE int get_opposite(int k) { return k ^ 4; }
INLINE CellIndex get_neighbour_index(Shape shape, CellIndex cell, int k) {
  return cell + (get_step_y(k) * shape.pitch + get_step_x(k));
}

INLINE int find_lowest_bit(uint mask) { return 31 - clz(mask & -mask); }

// Runs the next statement once for each neighbour k in `mask`.
#define EACH_NEIGHBOUR(k, mask)                                                              \
  for (uint remaining_mask = (mask), k; k = find_lowest_bit(remaining_mask), remaining_mask; \
       remaining_mask &= remaining_mask - 1)

// Plain comparisons, which PoCL vectorises where it does not inline the built-ins.
INLINE bool is_nan(float value) { return value != value; }
INLINE float min_float(float a, float b) { return a < b ? a : b; }
INLINE float max_float(float a, float b) { return a > b ? a : b; }
INLINE float clamp_float(float value, float low, float high) {
  return min_float(max_float(value, low), high);
}
INLINE float abs_float(float value) { return as_float(as_uint(value) & 0x7fffffff); }

// The height of the neighbour across face k. Past the edge of the data the surface is extrapolated linearly,
// so that a border cell on an inward slope still drains inward. It is level if the opposite neighbour is
// nodata too.
INLINE float get_height_across_face(Shape shape, global const float* height, CellIndex cell, int k) {
  const float centre = height[cell], adjacent = height[get_neighbour_index(shape, cell, k)];
  const float opposite = height[get_neighbour_index(shape, cell, get_opposite(k))];
  return !is_nan(adjacent) ? adjacent : !is_nan(opposite) ? centre + (centre - opposite) : centre;
}
