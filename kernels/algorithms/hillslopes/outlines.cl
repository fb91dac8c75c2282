// Lists the horizontal borders between labelled regions. lib/algorithms/hillslopes/outlines.cpp joins them
// into rings.
#pragma once
#include "algorithms/hillslopes/outlines.h"
#include "execution/marks.cl"

// The borders that are appended with one atomic operation.
#define BORDER_BUFFER_SIZE (DEVICE_IS_CPU ? 256 : 2 * MATCH_COUNT)

// The label of `cell`, or 0 if that is negative. `row_mask` is 0 for a row outside the grid, and otherwise
// -1.
INLINE int get_region_label(global const int* labels, int row_mask, CellIndex cell) {
  return max(labels[cell], 0) & row_mask;
}

// Whether the labels above and below the top side of `cell` are not those of the cell to its west.
INLINE bool changes_labels(Shape shape, global const int* labels, int above_mask, int below_mask,
                           CellIndex cell) {
  return ((get_region_label(labels, above_mask, cell - shape.pitch) !=
           get_region_label(labels, above_mask, cell - shape.pitch - 1)) |
          (get_region_label(labels, below_mask, cell) != get_region_label(labels, below_mask, cell - 1)));
}

// Appends the borders along the top side of row y.
INLINE void list_row_borders(Shape shape, int y, global const int* labels, global RegionBorder* borders,
                             uint capacity, global uint* count) {
  const int above_mask = y > 0 ? -1 : 0, below_mask = y < shape.row_count ? -1 : 0;
  const CellIndex row = get_cell_index(shape, 0, y);
  RegionBorder buffer[BORDER_BUFFER_SIZE];
  uint buffered_count = 0;
  for (int x = 1, first = 0; x <= shape.column_count; x += MATCH_COUNT) {
    DECLARE_MATCHES(
        ends, i, shape.column_count + 1 - x,
        changes_labels(shape, labels, above_mask, below_mask, row + x + i) | (x + i == shape.column_count));
    EACH_MATCH (i, ends) {
      const int label_above = get_region_label(labels, above_mask, row + first - shape.pitch),
                label_below = get_region_label(labels, below_mask, row + first);
      buffer[buffered_count] = (RegionBorder){y, first, x + i, label_above, label_below};
      buffered_count += label_above != label_below;
      first = x + i;
    }
    if (buffered_count + MATCH_COUNT <= BORDER_BUFFER_SIZE && first < shape.column_count) continue;
    const uint slot = atomic_add(count, buffered_count);
    for (uint i = 0; i < buffered_count && slot + buffered_count <= capacity; ++i)
      borders[slot + i] = buffer[i];
    buffered_count = 0;
  }
}

kernel void list_borders(Shape shape, global const int* labels, global RegionBorder* borders, uint capacity,
                         global uint* count) {
  DECLARE_ROW(shape);
  // The work-item of the last row also lists that row's bottom side.
  for (int line = y; line == y || line == shape.row_count; ++line)
    list_row_borders(shape, line, labels, borders, capacity, count);
}
