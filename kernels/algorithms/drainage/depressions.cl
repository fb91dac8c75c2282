// Finds the passes between basins, and fills and drains them (Cordonnier, Bovy and Braun 2019).
#pragma once
#include "algorithms/drainage/depression_hierarchy.cl"
#include "algorithms/drainage/depressions.h"
#include "algorithms/drainage/edges.cl"
#include "execution/marks.cl"
#include "execution/prefetch.cl"

// Whether the step from `cell` to `neighbour` stays a step between the same two basins, and becomes lower,
// when one of its ends moves to `other`, which is adjacent to both.
INLINE bool has_lower_step(global const float* height, global const uint* basins, CellIndex cell,
                           CellIndex neighbour, CellIndex other) {
  const float other_height = height[other];
  const uint other_basin = basins[other];
  return ((other_basin == basins[cell]) & (other_height < height[cell])) |
         ((other_basin == basins[neighbour]) & (other_height < height[neighbour]));
}

// Sets bit k of `borders` for each neighbour k that list_passes must examine: those that are nodata, and
// those in another basin where no adjacent step is lower. Each step is listed from one side only.
kernel void mark_basin_borders(Shape shape, global const float* height, global const uint* basins,
                               global uchar* borders) {
  EACH_DATA_CELL (shape, height, borders[cell] = 0) {
    uint mask = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      bool is_lowest = k < 4;
#pragma unroll
      for (int turn = -2; turn <= 2; ++turn) {
        if (k >= 4 || turn == 0 || (k & 1 && turn * turn == 4)) continue;
        is_lowest &= !has_lower_step(height, basins, cell, neighbour,
                                     get_neighbour_index(shape, cell, (k + turn) & 7));
      }
      mask |= (basins[neighbour] != basins[cell]) & (is_lowest | is_nan(height[neighbour])) ? 1 << k : 0;
    }
    borders[cell] = is_nan(height[cell]) ? 0 : mask;
  }
}

#define PASS_BLOCK_SIZE (DEVICE_IS_CPU ? CPU_PASS_BLOCK_SIZE : GPU_PASS_BLOCK_SIZE)
#define PASS_CACHE_BITS (DEVICE_IS_CPU ? 8 : 4)

// Passes that wait to be appended together. A CPU's cores would otherwise contend for the list's count.
#define PASS_BUFFER_SIZE (DEVICE_IS_CPU ? 256 : 1)
typedef struct {
  Pass passes[PASS_BUFFER_SIZE];
  uint count;
} PassBuffer;

INLINE void flush_passes(PassBuffer* buffer, global Pass* passes, uint capacity, global uint* count) {
  if (buffer->count == 0) return;
  const uint first = atomic_add(count, buffer->count);
  for (uint i = 0; i < buffer->count && first + buffer->count <= capacity; ++i)
    passes[first + i] = buffer->passes[i];
  buffer->count = 0;
}

// Appends `pass` if `is_listed`, unless it is an empty cache entry, which has from == to.
INLINE void append_pass(Pass pass, bool is_listed, PassBuffer* buffer, global Pass* passes, uint capacity,
                        global uint* count) {
  buffer->passes[buffer->count] = pass;
  buffer->count += is_listed & (pass.from != pass.to);
  if (buffer->count == PASS_BUFFER_SIZE) flush_passes(buffer, passes, capacity, count);
}

// Each work-item scans a block, and keeps the lowest pass for each pair of basins in a direct-mapped cache. A
// pair that is evicted or spans blocks is listed more than once, which does not change the spanning tree.
kernel void list_passes(Shape shape, TieBreakOrder tie_break, EdgePenalty edge_penalty,
                        global const float* height, global const uint* basins, global const uchar* borders,
                        global Pass* passes, uint capacity, global uint* count) {
  const int left = get_global_id(0) * PASS_BLOCK_SIZE,
            top = shape.interior_rows.top + get_global_id(1) * PASS_BLOCK_SIZE;
  if (left >= shape.column_count) return;
  PassBuffer buffer;
  buffer.count = 0;
  Pass cache[1 << PASS_CACHE_BITS];
  for (int i = 0; i < 1 << PASS_CACHE_BITS; ++i) cache[i].from = cache[i].to = 0;
  const int right = min(left + PASS_BLOCK_SIZE, shape.column_count),
            bottom = min(top + PASS_BLOCK_SIZE, shape.interior_rows.bottom);
  for (int y = top; y < bottom; ++y) {
    const CellIndex ahead = get_cell_index(shape, left, y + PREFETCH_ROW_COUNT + 1);
    prefetch_range(borders + ahead + PASS_BLOCK_SIZE - 1, 1);
    prefetch_range(height + ahead, sizeof(float) * PASS_BLOCK_SIZE);
    prefetch_range(basins + ahead, sizeof(uint) * PASS_BLOCK_SIZE);
    for (int first_x = left; first_x < right; first_x += 8) {
      EACH_MARK (offset, k, load_marks(borders + get_cell_index(shape, first_x, y), right - first_x)) {
        const int x = first_x + offset;
        const CellIndex cell = get_cell_index(shape, x, y), neighbour = get_neighbour_index(shape, cell, k);
        const float cell_height = height[cell], neighbour_height = height[neighbour];
        const float penalty =
            min_float((cell_height - edge_penalty.base_height) / 2, edge_penalty.max_penalty);
        const Pass pass = {
            is_nan(neighbour_height) ? cell_height : max_float(cell_height, neighbour_height),
            is_nan(neighbour_height) ? cell_height + penalty : min_float(cell_height, neighbour_height),
            basins[cell],
            basins[neighbour],
            2 * x + get_step_x(k),
            8 * (2 * y + get_step_y(k)) + k};
        const uint pair_xor = pass.from ^ pass.to, pair_sum = pass.from + pass.to;
        Pass* cached = cache + ((pair_xor * 0x85ebca6b + pair_sum * 0x9e3779b1) >> (32 - PASS_CACHE_BITS));
        const bool is_same_pair = ((cached->from ^ cached->to) == pair_xor) &
                                  ((cached->from == pass.from) | (cached->from == pass.to));
        append_pass(*cached, !is_same_pair, &buffer, passes, capacity, count);
        if (!is_same_pair || is_lower_pass(pass, *cached, tie_break)) *cached = pass;
      }
    }
  }
  for (int i = 0; i < 1 << PASS_CACHE_BITS; ++i)
    append_pass(cache[i], true, &buffer, passes, capacity, count);
  flush_passes(&buffer, passes, capacity, count);
}

// Replaces the tile's labels with the DEM's basin numbers.
kernel void renumber_basins(Shape shape, global const uint* numbers, global const uint* labels,
                            global uint* basins) {
  EACH_CELL (shape) {
    basins[cell] = numbers[labels[cell]];
  }
}

// Raises each cell to the level of its lake, and merges the basins of each closed flat. It may be repeated.
kernel void fill_basins(Shape shape, global const float* height, global const Lake* lakes,
                        global uint* basins, global float* filled) {
  EACH_CELL (shape) {
    const uint basin = basins[cell];
    filled[cell] = max_float(lakes[basin].level, height[cell]);
    basins[cell] = lakes[basin].merged_basin;
  }
}

// Reverses the steepest descent from each basin's pass to its pit, so that streams follow the buried valley
// floor. Each of `outlets` is 16 times a cell index plus that cell's new flow direction. It is replaced with
// the same for the path's next cell if that is in another tile, and otherwise with -1.
kernel void reverse_paths(uint count, Shape shape, global uchar* directions, global long* outlets) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  CellIndex cell = (outlets[i] >> 4) - get_origin_index(shape);
  int direction = outlets[i] & 15;
  outlets[i] = -1;
  while (cell >= get_cell_index(shape, 0, shape.interior_rows.top) &&
         cell < get_cell_index(shape, 0, shape.interior_rows.bottom)) {
    const int old_direction = directions[cell];
    directions[cell] = direction | REVERSED;
    if (old_direction >= FLAT)
      return;  // Above FLAT only if a damaged scratch file leads back to a reversed cell.
    cell = get_neighbour_index(shape, cell, old_direction);
    direction = get_opposite(old_direction);
  }
  outlets[i] = (get_origin_index(shape) + cell) * 16 + direction;
}
