// Template of a kernel that visits every cell after all of its predecessors. Define, then include:
//   SWEEP_NAME            the kernel's name
//   SWEEP_PARAMETERS      its own parameters, which include `spacings`
//   SWEEP_SKIPPED_CELLS   the last two members of a SweepGrids; this one stays defined
//   SWEEP_BATCH           a struct of arrays of length BATCH
//   SWEEP_TRANSIENT       the type of what successors read of a cell; its size is a multiple of 8 bytes
//   SWEEP_PREFETCH(cell)  calls PREFETCH() on the grids that the visit will touch
//   SWEEP_GATHER(batch, i, cell, transient, spacing)  copies the cell's inputs, and `*spacing`, into entry i
//   SWEEP_SOLVE(batch, i)                             works on entry i alone; vectorised, so without branches
//   SWEEP_STORE(batch, i, cell, transient)            writes the cell
// `transient` is the index of `cell` in the array `transients`, whose rows are `transient_pitch` apart.
//
// A CPU is fastest if the steps that load only copy, and all arithmetic is in vectorised steps. These
// optional steps run after SWEEP_GATHER, in this order. `mask` has a bit for each of the cell's predecessors.
// The first two suit a fixed number of those:
//   SWEEP_LOCATE(batch, i, cell, transient, x, y, mask)  finds their 32-bit indices; vectorised
//   SWEEP_FETCH(batch, i)                                copies what they wrote
// The others replace a loop over predecessors, which mispredicts. They use arrays of length EDGE_BATCH:
//   SWEEP_EDGE_MASK(batch, i, mask)                      the predecessors from which entry i has an *edge*
//   SWEEP_GATHER_EDGE(batch, e, i, cell, transient, k)   copies edge e from neighbour k of entry i
//   SWEEP_SOLVE_EDGE(batch, e)                           vectorised
//   SWEEP_ADD_EDGE(batch, e, i)                          adds edge e to entry i, in order of k
//
// A last optional step computes outputs from the transients, before they are discarded:
//   SWEEP_FINISH(row)  writes the cells of a FinishedRow, and may add to the ulong `total`
#if DEVICE_IS_CPU
#include "execution/sweep_cpu_queue.cl"
#else
#include "execution/sweep_gpu_queue.cl"
#endif

#ifndef SWEEP_FINISH
#define SWEEP_FINISH(row)
#endif

#define SWEEP_ALL_PARAMETERS                                                                                \
  Shape shape, global SweepCounters *counters, global uint *worklist, uint worklist_mask,                   \
      global uint *inbox_states, global uint *inboxes, global uint *queues, global uint4 *pending_blocks,   \
      global uchar *started, global uint *slots, global ulong *margins, global SWEEP_TRANSIENT *transients, \
      uint epoch, global uchar *epochs, global const uchar *predecessors, global const uchar *successors,   \
      SWEEP_PARAMETERS
#define SWEEP_WORD_COUNT ((int)(sizeof(SWEEP_TRANSIENT) / sizeof(ulong)))
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

kernel void SWEEP_NAME(SWEEP_ALL_PARAMETERS) {
  const int block_column_count = count_block_columns(shape);
  const int block_count =
      block_column_count *
      ((shape.interior_rows.bottom - shape.interior_rows.top + BLOCK_SIZE - 1) >> BLOCK_BITS);
  const SweepSchedule schedule = {block_column_count,
                                  block_count,
                                  counters,
                                  worklist,
                                  worklist_mask,
                                  inbox_states,
                                  inboxes,
                                  started + block_column_count,
                                  (counters->round % 0x7fff + 1) << ROUND_TAG_SHIFT};
  const SweepGrids sweep_grids = {predecessors, epochs, epoch, SWEEP_SKIPPED_CELLS};
  const int transient_pitch = DEVICE_IS_CPU && slots ? SLOT_PITCH : shape.pitch;

  SWEEP_BATCH batch = {0};
#if DEVICE_IS_CPU
#include "execution/sweep_cpu_round.cl"
#else
#include "execution/sweep_gpu_round.cl"
#endif
}

// Ends a visit to a tile whose transients are dense: computes the outputs of the cells that it finished, and
// writes `epoch` to them. One work-group takes each block.
kernel void JOIN(finish_, SWEEP_NAME)(SWEEP_ALL_PARAMETERS) {
  const uint block = get_group_id(0);
  if (!started[count_block_columns(shape) + block]) return;
  const BlockExtent extent = get_block_extent(shape, block);
  ulong total = 0;
  for (int j = 0; j < extent.row_count; ++j) {
    const CellIndex first = get_cell_index(shape, extent.left, extent.top + j);
    const FinishedRow row = {
        first, first, extent.column_count, shape.pitch,
        (global const uchar*)pending_blocks + ((long)block * BLOCK_SIZE + j) * BLOCK_SIZE};
    if (DEVICE_IS_CPU && !has_finished_cell(row)) continue;
    prefetch_next_row(row, transients, sizeof(ulong) * SWEEP_WORD_COUNT);
    SWEEP_FINISH(row);
    if (!epochs) continue;
    INDEPENDENT_BYTES
    EACH_ROW_CELL (row) SET_IF_FINISHED(row, i, epochs[cell], (uchar)epoch);
  }
  add_to_word_pair(counters->total, total);
}

#undef SWEEP_NAME
#undef SWEEP_PARAMETERS
#undef SWEEP_BATCH
#undef SWEEP_PREFETCH
#undef SWEEP_GATHER
#undef SWEEP_LOCATE
#undef SWEEP_FETCH
#undef SWEEP_EDGE_MASK
#undef SWEEP_GATHER_EDGE
#undef SWEEP_SOLVE_EDGE
#undef SWEEP_ADD_EDGE
#undef SWEEP_SOLVE
#undef SWEEP_STORE
#undef SWEEP_TRANSIENT
#undef SWEEP_FINISH
