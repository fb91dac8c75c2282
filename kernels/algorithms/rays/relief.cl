// The surface that rays intersect, and its pyramid of maximum heights. lib/algorithms/rays/relief.hpp
// describes both.
#pragma once

#include "algorithms/rays/relief_layout.h"
#include "common/vectors.cl"

// Returns the index of the vertex at a cell's centre. The centre of the quad to its south-east is stored one
// pitch later.
INLINE long get_vertex_index(ReliefLayout relief, int x, int y) {
  return 2L * (y + RELIEF_PADDING_Y) * relief.pitch + RELIEF_PADDING_X + x;
}

// A pyramid value covers this many steps of a ray, in any direction.
INLINE int get_level_span(int level) { return 8 << 2 * level; }
// Returns half the side of the square that a pyramid value covers, in cells.
INLINE int get_level_radius(int level) { return get_level_span(level) / 2 + 1; }
// 2^shift rows of cells share one row of the pyramid.
INLINE int get_level_row_shift(int level) { return 2 * level + 1; }

// Returns the index of the pyramid value centred on a cell. Clamping a centre toward the raster leaves none
// of the raster uncovered.
INLINE long get_pyramid_index(ReliefLayout relief, int level, int x, int y) {
  const int row = clamp(y, 0, relief.row_count - 1) >> get_level_row_shift(level);
  return relief.level_offsets[level] + (long)row * relief.pitch + RELIEF_PADDING_X +
         clamp(x, -VECTOR_WIDTH, relief.column_count);
}

// Both kernels are launched over entire rows of storage, padding included.

kernel void build_surface(ReliefLayout relief, Shape shape, global const float* height,
                          global float* surface) {
  const int x = get_global_id(0) * VECTOR_WIDTH - RELIEF_PADDING_X, y = get_global_id(1) - RELIEF_PADDING_Y;
  if (x + RELIEF_PADDING_X >= relief.pitch) return;
  FloatVector vertex = NAN, middle = NAN;
  if (x >= 0 && x < relief.column_count && y >= 0 && y < relief.row_count) {
    global const float* here = height + get_cell_index(shape, x, y);
#define AT(dx, dy) load(here + (dx) + (y + (dy) > relief.row_count ? 1 : (dy)) * shape.pitch)
    vertex = AT(0, 0);
    const FloatVector falling = vertex + AT(1, 1), rising = AT(1, 0) + AT(0, 1);
    // Opposite pairs of the eight cells around the quad, so that a slope cancels.
    const FloatVector outer_pairs[] = {AT(-1, 0) + AT(2, 1), AT(-1, 1) + AT(2, 0), AT(0, -1) + AT(1, 2),
                                       AT(1, -1) + AT(0, 2)};
#undef AT
    FloatVector concavity = 0;
    for (int i = 0; i < 4; ++i) {
      const FloatVector excess = 2 * outer_pairs[i] - falling - rising;
      concavity += excess == excess ? excess : 0;
    }
    const FloatVector fold = concavity > 0 ? MIN_OF(rising, falling) : MAX_OF(rising, falling);
    middle = 0.5f * (falling == falling ? fold : rising);
  }
  store(surface + get_vertex_index(relief, x, y), vertex);
  store(surface + get_vertex_index(relief, x, y) + relief.pitch, middle);
}

// Computes level 0 from the surface, and any other level from the previous one.
kernel void build_pyramid_level(ReliefLayout relief, int level, global const float* surface,
                                global float* max_height_pyramid) {
  const int x = get_global_id(0) * VECTOR_WIDTH - RELIEF_PADDING_X, row = get_global_id(1);
  if (x + RELIEF_PADDING_X >= relief.pitch) return;
  const int north = row << get_level_row_shift(level), south = north + (1 << get_level_row_shift(level)) - 1;
  FloatVector top = -INFINITY;
  if (level > 0) {
    const int stride = get_level_span(level - 1),
              spread = get_level_radius(level) - get_level_radius(level - 1);
    for (int j = 0; j < 5; ++j) {
      const int y = min(north - spread + j * stride, south + spread);
      for (int dx = -spread; dx <= spread; dx += stride) {
        const FloatVector below = load(max_height_pyramid + get_pyramid_index(relief, level - 1, x + dx, y));
        top = MAX_OF(below, top);
      }
    }
  } else if (x >= -VECTOR_WIDTH && x <= relief.column_count + get_level_radius(0)) {
    for (int y = north - get_level_radius(0); y <= south + get_level_radius(0); ++y) {
      FloatVector row_top = -INFINITY;
      for (int dx = -get_level_radius(0); dx <= get_level_radius(0); ++dx) {
        const FloatVector vertex = load(surface + get_vertex_index(relief, x + dx, y));
        row_top = MAX_OF(vertex, row_top);
      }
      top = MAX_OF(row_top, top);
    }
  }
  store(max_height_pyramid + relief.level_offsets[level] + (long)row * relief.pitch + RELIEF_PADDING_X + x,
        top);
}
