// The counts of predecessors for which the cells of a sweep still wait.
#pragma once
#include "common/neighbours.cl"
#include "execution/strips.cl"
#include "execution/sweep_types.h"

#define BLOCK_BITS (DEVICE_IS_CPU ? SWEEP_CPU_BLOCK_BITS : SWEEP_GPU_BLOCK_BITS)
#define BLOCK_SIZE (1 << BLOCK_BITS)

// In a tiled job, a cell is finished if it carries the epoch of an earlier visit to a tile.
INLINE bool is_finished(uchar cell_epoch, uchar epoch) { return (cell_epoch != 0) & (cell_epoch != epoch); }

// A cell's *pending count* is PENDING_NONE plus the number of predecessors that it still waits for. A cell
// without predecessors may still be a successor, so its count can fall below PENDING_NONE, but not below 0.
#define PENDING_NONE 8
#define PENDING_NEVER 255

// The pending count as a visit to a tile begins.
INLINE uchar count_pending(Shape shape, CellIndex cell, uchar predecessors, global const uchar* epochs,
                           uchar epoch) {
  uchar finished = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k)
    finished |= is_finished(epochs[get_neighbour_index(shape, cell, k)], epoch) << k;
  return is_finished(epochs[cell], epoch) ? PENDING_NEVER
                                          : PENDING_NONE + popcount((uchar)(predecessors & ~finished));
}

// Sets every finished cell's epoch to 1, so that the epochs from 2 to 255 can be used again.
kernel void reset_epochs(Shape shape, global uchar* epochs) {
  EACH_CELL (shape) {
    epochs[cell] = epochs[cell] != 0;
  }
}

// A GPU works on a copy of its block's pending counts in local memory.
#if DEVICE_IS_CPU
#define PENDING_SPACE global
#else
#define PENDING_SPACE local
#endif

// The grids that decide which cells a visit waits for.
typedef struct {
  global const uchar* predecessors;
  global const uchar* epochs;  // Null for a job in memory.
  uchar epoch;
  // Cells with `skipped_code` in `codes` are finished without a visit. They must have no dependencies.
  global const uint* codes;
  uint skipped_code;
} SweepGrids;

// Sets the pending counts of the `count` cells from `first`, as the first visit to their block begins.
// Returns how many the work-item has finished by skipping them.
INLINE uint initialize_pending_row(Shape shape, CellIndex first, int count, SweepGrids grids,
                                   PENDING_SPACE uchar* counts) {
  if (grids.epochs) {
    INDEPENDENT_BYTES
    for (int i = LOCAL_ID; i < count; i += LOCAL_SIZE)
      counts[i] = count_pending(shape, first + i, grids.predecessors[first + i], grids.epochs, grids.epoch);
  } else {
    INDEPENDENT_BYTES
    for (int i = LOCAL_ID; i < count; i += LOCAL_SIZE)
      counts[i] = PENDING_NONE + popcount(grids.predecessors[first + i]);
  }
  uint skipped_count = 0;
  INDEPENDENT
  for (int i = LOCAL_ID; i < count; i += LOCAL_SIZE) {
    const uint is_skipped = (grids.codes[first + i] == grids.skipped_code) & (counts[i] == PENDING_NONE);
    counts[i] -= is_skipped;
    skipped_count += is_skipped;
  }
  return skipped_count;
}
