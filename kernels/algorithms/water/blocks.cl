// Local time steps. A block updates the momentum of its cells' west and north faces at the start of each of
// its steps, and their discharges then hold until its next. It updates its depths whenever any face of its
// cells changes, which includes those of the blocks to its east and south. So both sides of a face integrate
// the same discharge over the same time, and water is conserved between blocks.
//
// A rate is the Courant number of a step of one second. Rates are stored as the bits of floats, for atomics.
#pragma once

#include "algorithms/water/continuity.cl"
#include "algorithms/water/overland_types.h"
#include "execution/prefetch.cl"

// A block's rate falls by at most this factor in a step, since alternating step lengths excite waves.
#define RATE_DECAY 0.9f

// A work-item updates a whole block on a CPU, and one column of a block on a GPU.
#define ITEM_COLUMNS (DEVICE_IS_CPU ? WATER_BLOCK_COLUMNS : 1)
#define ITEMS_PER_BLOCK (WATER_BLOCK_COLUMNS / ITEM_COLUMNS)

// Begins a kernel launched over blocks: declares `block`, and returns if there is none.
#define DECLARE_BLOCK(frame, blocks)                                     \
  if (get_global_id(0) / ITEMS_PER_BLOCK >= (frame).block_count) return; \
  const int block = (blocks)[get_global_id(0) / ITEMS_PER_BLOCK]

// Runs the next statement for each vector of the work-item's cells, with x, y and cell declared.
#define EACH_BLOCK_VECTOR(shape, frame, block)                                                    \
  for (int top = ((block) / (frame).block_pitch - BLOCK_ROW_PADDING) * WATER_BLOCK_ROWS, y = top, \
           left = ((block) % (frame).block_pitch - 1) * WATER_BLOCK_COLUMNS +                     \
                  (int)(get_global_id(0) % ITEMS_PER_BLOCK);                                      \
       y < min(top + WATER_BLOCK_ROWS, (shape).row_count); ++y)                                   \
    for (long x = left, cell = get_cell_index(shape, left, y);                                    \
         x < min(left + ITEM_COLUMNS, (shape).column_count); x += VECTOR_WIDTH, cell += VECTOR_WIDTH)

// On a CPU, prefetches each of `plane_count` planes two blocks east of `address`. Blocks are visited
// eastward, but touch more rows and planes than a hardware prefetcher tracks.
INLINE void prefetch_ahead(StepFrame frame, global const float* address, int plane_count) {
  for (int plane = 0; plane < plane_count && DEVICE_IS_CPU; ++plane)
    PREFETCH(address + plane * frame.plane_size + 2 * WATER_BLOCK_COLUMNS);
}

INLINE int get_block_index(StepFrame frame, int x, int y) {
  return (y / WATER_BLOCK_ROWS + BLOCK_ROW_PADDING) * frame.block_pitch + x / WATER_BLOCK_COLUMNS + 1;
}

// Returns the ticks over which a block's depths were last updated, or are about to be.
INLINE TickRange get_depth_step(StepFrame frame, global const TickRange* steps, int block) {
  const TickRange own = steps[block], east = steps[block + 1], south = steps[block + frame.block_pitch];
  return (TickRange){max(own.start, max(east.start, south.start)), min(own.end, min(east.end, south.end))};
}

// Returns the length in seconds of `step` if it starts now, and otherwise 0.
INLINE float get_due_seconds(StepFrame frame, TickRange step) {
  return step.start == frame.tick ? (step.end - step.start) * frame.tick_seconds : 0;
}

INLINE float get_first_lane(FloatVector value) {
#if VECTOR_WIDTH == 1
  return value;
#else
  return value.s0;
#endif
}

// Returns the maximum of values that are not negative.
INLINE float get_max_lane(FloatVector value) {
#if VECTOR_WIDTH == 1
  return value;
#else
  const uint8 eight = max(as_uint8(value.lo), as_uint8(value.hi));
  const uint4 four = max(eight.lo, eight.hi);
  return as_float(max(max(four.x, four.y), max(four.z, four.w)));
#endif
}

INLINE void raise_rate(global uint* rate, float value) {
  // Atomics are slow on a CPU, where a stale read is harmless since the rate only grows.
  if (!DEVICE_IS_CPU || as_uint(value) > *rate) atomic_max(rate, as_uint(value));
}

// Shortens the next steps of the blocks around a front, which is flow that changes fast, so that none is in a
// long step when the front arrives. A front crosses at most half a cell in one of its own steps.
INLINE void announce_front(StepFrame frame, global uint* front_rates, int block, float rate) {
  for (int rows = -BLOCK_ROW_PADDING; rows <= BLOCK_ROW_PADDING; ++rows) {
    const float row_rate = rate / max(WATER_BLOCK_ROWS * ((int)abs(rows) - 1), 1);
    for (int columns = -1; columns <= 1 && row_rate > frame.min_rate; ++columns)
      raise_rate(front_rates + block + rows * frame.block_pitch + columns, row_rate);
  }
}

// Starts a step in each block whose last one has ended. Its length follows the block's own rate and the
// fronts that were announced to it. `max_rate` receives the greatest of those rates, and `next_max_rate` is
// reset.
kernel void schedule_blocks(StepFrame frame, global const int* blocks, global uint* front_rates,
                            global TickRange* steps, global uint* rates, global uint* max_rate,
                            global uint* next_max_rate) {
  if (get_global_id(0) >= frame.block_count) return;
  if (get_global_id(0) == 0) *next_max_rate = 0;
  const int block = blocks[get_global_id(0)];
  if (frame.tick != 0 && steps[block].end != frame.tick) return;
  const float own_rate = as_float(rates[block]),
              rate = max(max(own_rate, as_float(front_rates[block])), frame.min_rate);
  steps[block] = (TickRange){frame.tick, frame.tick + count_step_ticks(frame, as_int(rate))};
  rates[block] = as_uint(RATE_DECAY * own_rate);
  front_rates[block] = 0;
  raise_rate(max_rate, rate);
}
