// Grid storage and ground distances.
#pragma once

#include "common/grid_types.h"

typedef ShapeFields Shape;

// PoCL vectorises a kernel across work-items only when every call in it is inlined.
#define INLINE static inline __attribute__((always_inline))

// Follows each 32-bit member of a small struct. x86-64 would otherwise pass two in one 64-bit register, and
// vectorised code would then work on 64-bit lanes.
#define UNPACKED __attribute__((aligned(8)))

INLINE CellIndex get_cell_index(Shape shape, int x, int y) {
  return (long)(y - shape.stored_rows.top + 1) * shape.pitch + GRID_MARGIN + x;
}

// The index in the full grid of the tile's cell 0.
INLINE CellIndex get_origin_index(Shape shape) { return (long)shape.stored_rows.top * shape.pitch; }

// Begins a kernel launched with launch_rows(): declares y, and returns if it is past the last row.
#define DECLARE_ROW(shape)                                    \
  const int y = (shape).interior_rows.top + get_global_id(0); \
  if (y >= (shape).interior_rows.bottom) return

INLINE uint get_spacing_index(Shape shape, uint x, uint y) {
  return y * (((shape.column_count - 1) >> shape.spacing_shift) + 1) + (x >> shape.spacing_shift);
}

INLINE Spacing load_spacing(global const Spacing* spacings, uint index) {
  global const Spacing* entry = spacings + index;
  // Copy field by field: a whole struct is copied in pairs of floats, which prevents vectorisation.
  return (Spacing){entry->dx, entry->dy, entry->area, entry->skew};
}

// The same for a private Spacing.
INLINE Spacing copy_spacing(const Spacing* entry) {
  return (Spacing){entry->dx, entry->dy, entry->area, entry->skew};
}

INLINE Spacing get_spacing(Shape shape, global const Spacing* spacings, int x, int y) {
  return load_spacing(spacings, get_spacing_index(shape, x, y));
}

// Ground metres in a step of (columns, rows).
INLINE float get_ground_distance(Spacing spacing, float columns, float rows) {
  const float east = columns * spacing.dx, south = rows * spacing.dy;
  return sqrt(east * east + south * south + 2 * spacing.skew * east * south);
}
