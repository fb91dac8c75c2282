// Lists the cells on the edge of the data, and keeps flow from leaving through some of them.
#pragma once
#include "algorithms/drainage/descent.cl"
#include "algorithms/drainage/edges.h"

INLINE bool is_edge_cell(Shape shape, global const float* height, CellIndex cell) {
  return !is_nan(height[cell]) & (is_nan(height[cell - 1]) | is_nan(height[cell + 1]) |
                                  is_nan(height[cell - shape.pitch]) | is_nan(height[cell + shape.pitch]));
}

INLINE EdgeCell describe_edge_cell(Shape shape, global const float* height, global const uchar* cover, int x,
                                   int y) {
  const CellIndex cell = get_cell_index(shape, x, y);
  EdgeCell edge = {x, y, height[cell], 0, 0, 0, 0};
  for (int k = 0; k < 8; k += 2) {
    if (!is_nan(height[get_neighbour_index(shape, cell, k)])) continue;
    const float rise =
        cover[cell] == COVER_SEA ? 0 : get_height_across_face(shape, height, cell, k) - edge.height;
    ++edge.face_count;
    edge.mask_count += ((uint)(x + get_step_x(k)) < (uint)shape.column_count) &
                       ((uint)(y + get_step_y(k)) < (uint)shape.row_count);
    edge.rising_count += rise > 0;
    edge.falling_count += rise < 0;
  }
  return edge;
}

kernel void list_edge_cells(Shape shape, global const float* height, global const uchar* cover,
                            global EdgeCell* edges, uint capacity, global uint* count) {
  DECLARE_ROW(shape);
  // Counting is vectorised, so only the few ranges of columns with edge cells are read one cell at a time.
  for (int left = 0; left < shape.column_count; left += 256) {
    const CellIndex first = get_cell_index(shape, left, y),
                    last = first + min(256, shape.column_count - left);
    uint edge_count = 0;
    for (CellIndex cell = first; cell < last; ++cell) edge_count += is_edge_cell(shape, height, cell);
    if (edge_count == 0) continue;
    uint slot = atomic_add(count, edge_count);
    if (slot + edge_count > capacity) continue;
    for (CellIndex cell = first; cell < last; ++cell) {
      if (is_edge_cell(shape, height, cell))
        edges[slot++] = describe_edge_cell(shape, height, cover, left + (cell - first), y);
    }
  }
}

// Points each of `edges` at its steepest downhill neighbour inside the data, or makes it FLAT.
kernel void redirect_edge_cells(uint count, Shape shape, global const Spacing* spacings,
                                TieBreakOrder tie_break, global const float* height, global uchar* directions,
                                global EdgeCell* edges) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const CellIndex cell = get_cell_index(shape, edges[i].x, edges[i].y);
  directions[cell] = find_steepest_direction(shape, get_spacing(shape, spacings, edges[i].x, edges[i].y),
                                             tie_break, height, cell, false);
}

// Makes each of `edges` a link, because a tube or a crest would lose part of its flow through the edge.
kernel void link_edge_cells(uint count, Shape shape, global uchar* directions, global EdgeCell* edges) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const CellIndex cell = get_cell_index(shape, edges[i].x, edges[i].y);
  if (directions[cell] < FLAT) directions[cell] |= REVERSED;
}
