// One round of sweep.cl on a CPU. The order of cells does not depend on their values, so the queue runs one
// batch ahead of the solver, which prefetches that batch.

const SweepTransients transient_layout = {(global ulong*)transients, SWEEP_WORD_COUNT, slots,
                                          slots ? slots + block_count : 0, margins};
ReadyQueue queue;
initialize_queue(&queue, shape, transient_pitch, queues + get_group_id(0) * QUEUE_CAPACITY,
                 (global uchar*)pending_blocks);
ReadyCells batches[2] = {0};
uint visited_count = 0;
ulong total = 0;
for (int parity = 0;; parity ^= 1) {
  const ReadyCells* ready = batches + parity;
  ReadyCells* next = batches + (parity ^ 1);
  refill_queue(&queue, schedule, shape, sweep_grids, transient_layout);
  pop_cells(&queue, schedule, shape, transient_layout, next);
  const int count = ready->count, next_count = next->count;
  if (count == 0 && next_count == 0 && queue.visit_count == 0 && !wait_for_worklist(schedule)) break;

  EACH_SCALAR_ELEMENT (n, count) {
    const CellIndex cell = ready->cells[n], next_cell = next->cells[n];
    PREFETCH(predecessors + next_cell), PREFETCH(successors + next_cell);
    SWEEP_GATHER(&batch, n, cell, ready->transients[n], spacings + ready->spacing_indices[n]);
  }
#ifdef SWEEP_LOCATE
  EACH_VECTOR_ELEMENT (n, count)
    SWEEP_LOCATE(&batch, n, ready->cells[n], ready->transients[n], ready->x[n], ready->y[n],
                 ready->predecessors[n]);
  EACH_SCALAR_ELEMENT (n, count) SWEEP_FETCH(&batch, n);
#endif
#ifdef SWEEP_EDGE_MASK
  uchar edge_masks[BATCH];
  EACH_VECTOR_ELEMENT (n, count)
    edge_masks[n] = SWEEP_EDGE_MASK(&batch, n, ready->predecessors[n]) & -((int)n < count);
  uint edges[EDGE_BATCH + 8];
  const int edge_count = list_mask_bits(&queue, edge_masks, count, edges);
  EACH_SCALAR_ELEMENT (e, edge_count) {
    const uint n = edges[e] >> 3, k = edges[e] & 7;
    SWEEP_GATHER_EDGE(&batch, e, n, ready->cells[n] + queue.neighbour_offsets[k],
                      ready->transients[n] + queue.transient_offsets[k], k);
  }
  EACH_VECTOR_ELEMENT (e, edge_count) SWEEP_SOLVE_EDGE(&batch, e);
  EACH_SCALAR_ELEMENT (e, edge_count) SWEEP_ADD_EDGE(&batch, e, edges[e] >> 3);
#endif
  // Prefetches are issued between vectors of the solver, so that they overlap it.
  for (long first = 0; first < max(count, next_count); first += INDEPENDENT_WIDTH) {
#pragma unroll
    for (long n = first; n < first + INDEPENDENT_WIDTH; ++n) {
      SWEEP_PREFETCH((CellIndex)next->cells[n]);
      PREFETCH(transients + next->transients[n]);
    }
    if (first >= count) continue;
    INDEPENDENT
    for (long n = first; n < first + INDEPENDENT_WIDTH; ++n) SWEEP_SOLVE(&batch, n);
  }
  EACH_SCALAR_ELEMENT (n, count) {
    const CellIndex cell = ready->cells[n], transient = ready->transients[n];
    SWEEP_STORE(&batch, n, cell, transient);
  }
  visited_count += count;
  if (visited_count >= ROUND_CELL_COUNT) store_atomically(&counters->is_round_over, 1);
  notify_adjacent_blocks(&queue, schedule, transient_layout, ready);
  // The last cells of the drained blocks have now been stored.
  for (uint n = 0; n < queue.drained_count; ++n) {
    const uint block = queue.visits[n].block, slot = get_block_slot(transient_layout, block);
    const BlockExtent extent = get_block_extent(shape, block);
    const bool is_block_finished = slots && try_mark_block_finished(&queue, schedule, block, slot, extent);
    release_block(schedule, block, queue.visits[n].read_count);
    if (!is_block_finished) continue;
    for (int j = 0; j < extent.row_count; ++j) {
      const FinishedRow row = {get_cell_index(shape, extent.left, extent.top + j),
                               get_slot_transient(slot, 0, j), extent.column_count, shape.pitch, 0};
      SWEEP_FINISH(row);
    }
    release_slot(transient_layout, slot);
    atomic_inc(&counters->free_slot_count);
  }
  remove_drained_visits(&queue);
  EACH_SCALAR_ELEMENT (n, next_count) {
    const CellIndex cell = next->cells[n];
    next->predecessors[n] = predecessors[cell];
    next->successors[n] = successors[cell];
  }
  release_successors(&queue, next);
}
if (visited_count > 0) atomic_add(&counters->visited_cell_count, visited_count);
add_to_word_pair(counters->total, total);
