// Saves and restores the transients that a tiled sweep still needs between two visits to a tile.
#pragma once
#include "execution/sweep_transients.cl"

// The cells that share one atomic operation. Their count must fit in a byte.
#define FRONTIER_RUN_LENGTH 128

// Appends the *frontier* of a tile: its finished cells that have a successor which may be unfinished. An item
// is a cell's index in the full grid, followed by its transient. `capacity` and `count` are in words.
kernel void list_sweep_frontier(Shape shape, global const uchar* successors, global const uchar* epochs,
                                uint epoch, global const ulong* transients, int word_count,
                                global ulong* items, uint capacity, global uint* count) {
  DECLARE_ROW(shape);
  // Another worker's marks of this epoch may yet be lost.
  const uchar upper_epoch = y == shape.interior_rows.top ? epoch : 0,
              lower_epoch = y == shape.interior_rows.bottom - 1 ? epoch : 0;
  const CellIndex first = get_cell_index(shape, 0, y), last = first + shape.column_count;
  for (CellIndex start = first; start < last; start += FRONTIER_RUN_LENGTH) {
    const int run_length = min(last - start, (long)FRONTIER_RUN_LENGTH);
    uchar is_frontier[FRONTIER_RUN_LENGTH], frontier_count = 0;
    INDEPENDENT_BYTES
    for (int i = 0; i < run_length; ++i) {
      uchar unfinished = 0;
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        const uchar row_epoch = get_step_y(k) < 0 ? upper_epoch : get_step_y(k) > 0 ? lower_epoch : 0;
        unfinished |= is_finished(epochs[get_neighbour_index(shape, start + i, k)], row_epoch) ? 0 : 1 << k;
      }
      is_frontier[i] = (epochs[start + i] != 0) & ((successors[start + i] & unfinished) != 0);
      frontier_count += is_frontier[i];
    }
    if (frontier_count == 0) continue;
    uint index = atomic_add(count, frontier_count * (1 + word_count));
    if (index + frontier_count * (1 + word_count) > capacity) continue;
    for (int i = 0; i < run_length; ++i) {
      if (!is_frontier[i]) continue;
      items[index] = get_origin_index(shape) + start + i;
      copy_words(items + index + 1, transients + (start + i) * word_count, word_count);
      index += 1 + word_count;
    }
  }
}

// Copies `count` items of list_sweep_frontier back, except those beyond the tile's halo.
kernel void restore_sweep_frontier(uint count, Shape shape, global const ulong* items, int word_count,
                                   global ulong* transients) {
  if (get_global_id(0) >= count) return;
  global const ulong* item = items + get_global_id(0) * (1 + word_count);
  const CellIndex cell = item[0] - get_origin_index(shape);
  if (cell >= 0 && cell < get_cell_index(shape, shape.column_count, shape.interior_rows.bottom))
    copy_words(transients + cell * word_count, item + 1, word_count);
}
