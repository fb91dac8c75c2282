// A cell's *transient* is the part of its result that only its successors and SWEEP_FINISH read.
//
// In the *dense* layout, transients are indexed like the cells of a grid. A CPU's job in memory instead gives
// a block a *slot* from its first visit until it is finished. A slot holds the block's pending counts, and
// its transients with a margin of one cell. Few blocks are unfinished at once, so few slots are ever touched.
#pragma once
#include "execution/coherence.cl"
#include "execution/prefetch.cl"
#include "execution/sweep_pending.cl"

#define SLOT_PITCH SWEEP_CPU_SLOT_PITCH

typedef struct {
  global ulong* words;
  int word_count;  // For each transient.

  // For each block its slot, and for each slot its block plus 1 or else 0. They are null if the layout is
  // dense.
  global uint *block_slots, *slot_blocks;
  // For each block, the transients of its margin, which wait here until it reads their messages.
  global ulong* margins;
} SweepTransients;

INLINE bool uses_slots(SweepTransients transients) { return DEVICE_IS_CPU && transients.block_slots; }

// In the dense layout, each block's pending counts have the block's own index.
INLINE uint get_block_slot(SweepTransients transients, uint block) {
  return uses_slots(transients) ? transients.block_slots[block] : block;
}

INLINE uint get_slot_block(SweepTransients transients, uint slot) {
  return uses_slots(transients) ? transients.slot_blocks[slot] - 1 : slot;
}

// Gives `block` the first free slot. One of the first `slot_count` is reserved for it.
INLINE void acquire_slot(SweepTransients transients, uint block, uint slot_count) {
  if (!uses_slots(transients)) return;
  uint slot = 0;
  while (load_atomically(transients.slot_blocks + slot) != 0 ||
         atomic_cmpxchg(transients.slot_blocks + slot, 0, block + 1) != 0)
    slot = slot + 1 < slot_count ? slot + 1 : 0;
  transients.block_slots[block] = slot;
}

INLINE void release_slot(SweepTransients transients, uint slot) {
  device_fence();
  store_atomically(transients.slot_blocks + slot, 0);
}

// The transient of column i and row j of a slot's block. Each is from -1 to BLOCK_SIZE.
INLINE uint get_slot_transient(uint slot, int i, int j) {
  return (slot * SLOT_PITCH + j + 1) * SLOT_PITCH + i + 1;
}

INLINE void copy_words(global ulong* destination, global const ulong* source, int count) {
  for (int word = 0; word < count; ++word) destination[word] = source[word];
}

// The words in `margins` of column i and row j, which lie just outside `block`.
INLINE global ulong* get_margin_words(SweepTransients transients, uint block, int i, int j) {
  const bool is_row = (uint)j >= BLOCK_SIZE;
  const int side = is_row ? j > 0 : 2 + (i > 0);
  return transients.margins +
         ((4L * block + side) * SLOT_PITCH + (is_row ? i : j) + 1) * transients.word_count;
}

// A row of a block, for SWEEP_FINISH.
typedef struct {
  CellIndex first_cell, first_transient;
  int count, pitch;
  global const uchar* pending;  // Null if every cell is finished.
} FinishedRow;

// Prefetches the cells below `row` in `grid`, whose elements have `bytes` each.
INLINE void prefetch_next_row(FinishedRow row, global const void* grid, int bytes) {
  prefetch_range((global const uchar*)grid + (row.first_cell + PREFETCH_ROW_COUNT * row.pitch) * bytes,
                 BLOCK_SIZE * bytes + 64);
}

// Runs the next statement for each cell of `row`, with its column i, its `cell` and its `transient` declared.
#define EACH_ROW_CELL(row)                                                                               \
  for (long i = LOCAL_ID, cell = row.first_cell + i, transient = row.first_transient + i; i < row.count; \
       i += LOCAL_SIZE, cell += LOCAL_SIZE, transient += LOCAL_SIZE)

// Whether this visit to the tile finished the cell in column i. The transient of another is undefined.
INLINE bool is_row_cell_finished(FinishedRow row, long i) {
  return !row.pending || row.pending[i] <= PENDING_NONE;
}

INLINE bool has_finished_cell(FinishedRow row) {
  uchar min_pending = PENDING_NEVER;
  for (int i = 0; i < row.count; ++i) min_pending = min(min_pending, row.pending[i]);
  return min_pending <= PENDING_NONE;
}

// Sets `output` to `value` if the cell in column i is finished. It has no branch, so that it is vectorised.
#define SET_IF_FINISHED(row, i, output, value) ((output) = is_row_cell_finished(row, i) ? (value) : (output))
