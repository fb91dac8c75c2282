// A GPU's queue of the cells of a sweep whose predecessors are all finished, and its access to the worklist.
#pragma once
#include "execution/sweep_schedule.cl"

// Once work-groups are idle, a visit ends after this many breadth-first levels if another block waits for it.
#define SHORT_VISIT_LEVEL_COUNT 32
// Any visit may end after this many, which bounds the time of a launch.
#define LONG_VISIT_LEVEL_COUNT 256
// A work-group takes no further block after this time, so that a desktop GPU's watchdog does not fire.
#define ROUND_NANOSECONDS 50000000
// Up to this many listed blocks fit in a GPU's cache together.
#define MAX_CACHED_BLOCK_COUNT 512

// Nanoseconds where there is a device fence. Elsewhere it is 0, and rounds are short anyway.
INLINE ulong read_device_clock(void) {
  ulong nanoseconds = 0;
#if HAS_DEVICE_FENCE
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
#endif
  return nanoseconds;
}

// Records that a predecessor of the block's cell `index` is finished, and enqueues the cell if that was its
// last.
INLINE void resolve_dependency(local uchar* pending, uint index, local ushort* queue, local uint* tail) {
  const int shift = 8 * (index & 3);
  const uchar before = atomic_sub((local uint*)pending + index / 4, 1u << shift) >> shift;
  if (before == PENDING_NONE + 1) queue[atomic_inc(tail)] = index;
}

// In a level of up to 16 cells, the second and fourth warps are idle. They load the two rows on each side of
// each cell, so that the next level finds them in the first-level cache, which NVIDIA's prefetch does not
// fill.
INLINE void load_surroundings(Shape shape, BlockExtent extent, local const ushort* level, uint count,
                              SweepGrids grids, global const uchar* successors,
                              global const ulong* transients, int word_count,
                              volatile local uint* discarded) {
  const uint lane = LOCAL_ID / 64 * 32 + LOCAL_ID % 32;
  if (count > 16 || !(LOCAL_ID & 32) || lane / 4 >= count) return;
  const int index = level[lane / 4], row_offset = (lane & 3) - (lane & 2 ? 1 : 2);
  const int y = clamp(extent.top + (index >> BLOCK_BITS) + row_offset, shape.interior_rows.top,
                      shape.interior_rows.bottom - 1);
  const CellIndex cell = get_cell_index(shape, extent.left + (index & (BLOCK_SIZE - 1)), y);
  uint bits = grids.codes[cell] ^ grids.predecessors[cell] ^ successors[cell];
#pragma unroll
  for (int offset = -2; offset <= 2; offset += 2)
    bits ^= *(global const uint*)(transients + (cell + offset) * word_count);
  *discarded = bits;
}

// Takes the next entry of the worklist, and waits until it is listed. Returns 0 if the round is over. It can
// wait only for work-groups that are already running, so it cannot deadlock.
INLINE uint take_worklist_entry(SweepSchedule schedule) {
  const uint index = atomic_inc(&schedule.counters->taken_count);
  if (index >= schedule.counters->round_end) return 0;
  global uint* slot = get_worklist_slot(schedule, index);
  uint entry;
  for (uint poll_count = 1; (entry = load_atomically(slot)) == 0; ++poll_count) {
    if (poll_count % 256 == 0 && is_sweep_finished(schedule)) return 0;
  }
  store_atomically(slot, 0);
  return entry;
}

// Removes the message in `slot` and returns it. Unless `is_coherent`, it returns 0 for a message of this
// round, because the values that it announces may not be visible yet.
INLINE uint take_message(SweepSchedule schedule, global uint* slot, bool is_coherent) {
  uint message;
  do message = load_atomically(slot);
  while (is_coherent && message == 0);
  if (!is_coherent && (message == 0 || (message ^ schedule.round_tag) >> ROUND_TAG_SHIFT == 0)) return 0;
  store_atomically(slot, 0);
  return message;
}
