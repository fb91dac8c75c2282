// One round of sweep.cl on a GPU. A work-group visits one block at a time, breadth first.

local uint entry, inbox_state, read_count, active_count, tail, outbox_count;
local uint discarded;
local ushort queue[BLOCK_SIZE * BLOCK_SIZE];
local uint4 pending_copy[BLOCK_SIZE * BLOCK_SIZE / 16];
local ushort outbox[INBOX_CAPACITY];  // 8 times a finished cell's index, plus its successor's direction.

const bool is_coherent = HAS_DEVICE_FENCE || get_num_groups(0) == 1;
// Each surplus work-group would only slow the others' atomics.
if (get_group_id(0) >= counters->round_group_count) return;
for (const ulong deadline = read_device_clock() + ROUND_NANOSECONDS;;) {
  if (LOCAL_ID == 0) {
    entry = read_device_clock() < deadline ? take_worklist_entry(schedule) : 0;
    inbox_state = entry == 0 ? 0 : load_atomically(inbox_states + entry - 1);
    active_count = load_atomically(&counters->listed_count) - load_atomically(&counters->released_count);
    read_count = inbox_state & SWEEP_LISTED_BY_HOST;
    tail = outbox_count = 0;
    device_fence();
  }
  group_barrier();
  if (entry == 0) break;
  const uint block = entry - 1;
  const BlockExtent extent = get_block_extent(shape, block);
  const int left = extent.left, top = extent.top;
  const CellIndex origin = get_cell_index(shape, left, top);

  const bool is_first_visit = !schedule.started[block];
  global uint4* pending_block = pending_blocks + (long)block * (BLOCK_SIZE * BLOCK_SIZE / 16);
  local uchar* pending = (local uchar*)pending_copy;
  for (int i = LOCAL_ID; i < BLOCK_SIZE * BLOCK_SIZE / 16 && !is_first_visit; i += LOCAL_SIZE)
    pending_copy[i] = pending_block[i];
  // Once only rivers are left, each of their cells would otherwise stall on several cache misses.
  for (int i = LOCAL_ID; i < BLOCK_SIZE * BLOCK_SIZE / 4 && active_count <= MAX_CACHED_BLOCK_COUNT;
       i += LOCAL_SIZE) {
    const int y = min(top + i / (BLOCK_SIZE / 4), shape.interior_rows.bottom - 1),
              x = min(left + i % (BLOCK_SIZE / 4) * 4, shape.column_count);
    const CellIndex cell = get_cell_index(shape, x, y);
    PREFETCH(predecessors + cell), PREFETCH(successors + cell), SWEEP_PREFETCH(cell);
    PREFETCH(transients + cell);
  }

  group_barrier();

  if (is_first_visit) {
    uint skipped_count = 0;
    for (int j = 0; j < extent.row_count; ++j) {
      local uchar* row = pending + (j << BLOCK_BITS);
      skipped_count +=
          initialize_pending_row(shape, origin + j * shape.pitch, extent.column_count, sweep_grids, row);
      for (int i = LOCAL_ID; i < extent.column_count; i += LOCAL_SIZE) {
        if (row[i] == PENDING_NONE) queue[atomic_inc(&tail)] = j << BLOCK_BITS | i;
      }
    }
    if (skipped_count > 0) atomic_add(&counters->visited_cell_count, skipped_count);
  }
  if (is_first_visit) group_barrier();
  for (uint i = LOCAL_ID; i < count_unread_messages(inbox_state); i += LOCAL_SIZE) {
    const uint message =
        take_message(schedule, get_unread_slot(schedule, block, inbox_state, i), is_coherent);
    if (message == 0) break;
    atomic_inc(&read_count);
    resolve_dependency(pending, message & CELL_INDEX_MASK, queue, &tail);
    device_fence();
  }

  const int min_level_count =
      active_count > get_num_groups(0) ? LONG_VISIT_LEVEL_COUNT : SHORT_VISIT_LEVEL_COUNT;
  uint head = 0, end;
  for (int depth = 0;; ++depth, head = end) {
    group_barrier();
    end = tail;
    const bool is_awaited = outbox_count > 0 || !is_coherent;
    group_barrier();
    if (head == end ||
        (depth >= (is_awaited ? min_level_count : LONG_VISIT_LEVEL_COUNT) && end - head <= BLOCK_SIZE))
      break;
    for (uint slot = head + LOCAL_ID; slot < end; slot += LOCAL_SIZE) {
      const int i = queue[slot] & (BLOCK_SIZE - 1), j = queue[slot] >> BLOCK_BITS;
      const CellIndex cell = origin + (j * shape.pitch + i);
      const uint predecessor_mask = predecessors[cell];
      SWEEP_GATHER(&batch, 0, cell, cell, spacings + get_spacing_index(shape, left + i, top + j));
#ifdef SWEEP_LOCATE
      SWEEP_LOCATE(&batch, 0, (uint)cell, (uint)cell, left + i, top + j, predecessor_mask);
      SWEEP_FETCH(&batch, 0);
#endif
#ifdef SWEEP_EDGE_MASK
      EACH_NEIGHBOUR (k, SWEEP_EDGE_MASK(&batch, 0, predecessor_mask)) {
        const CellIndex source = get_neighbour_index(shape, cell, k);
        SWEEP_GATHER_EDGE(&batch, 0, 0, source, source, k);
        SWEEP_SOLVE_EDGE(&batch, 0);
        SWEEP_ADD_EDGE(&batch, 0, 0);
      }
#endif
      SWEEP_SOLVE(&batch, 0);
      SWEEP_STORE(&batch, 0, cell, cell);
    }
    if (HAS_DEVICE_FENCE)
      load_surroundings(shape, extent, queue + head, end - head, sweep_grids, successors,
                        (global const ulong*)transients, SWEEP_WORD_COUNT, &discarded);
    // A river's levels are small, so the other half of the work-group meanwhile finds the next.
    for (uint slot = head + (LOCAL_ID + LOCAL_SIZE / 2) % LOCAL_SIZE; slot < end; slot += LOCAL_SIZE) {
      const int i = queue[slot] & (BLOCK_SIZE - 1), j = queue[slot] >> BLOCK_BITS;
      EACH_NEIGHBOUR (k, successors[origin + (j * shape.pitch + i)]) {
        if (is_step_in_block(i, j, k)) {
          resolve_dependency(pending, get_index_in_block(i + get_step_x(k), j + get_step_y(k)), queue, &tail);
        } else {
          outbox[atomic_inc(&outbox_count)] = 8 * queue[slot] + k;
        }
      }
    }
  }

  if (LOCAL_ID < outbox_count + end - head) device_fence();
  for (uint i = LOCAL_ID; i < outbox_count; i += LOCAL_SIZE) {
    const Crossing crossing = get_crossing(schedule, block, outbox[i] / 8, outbox[i] % 8);
    send_message(schedule, crossing.block, crossing.message);
  }
  // A cell that is still queued waits for a message from its own block.
  for (uint slot = head + LOCAL_ID; slot < end; slot += LOCAL_SIZE) {
    pending[queue[slot]] = PENDING_NONE + 1;
    send_message(schedule, block, queue[slot]);
  }
  group_barrier();
  for (int i = LOCAL_ID; i < BLOCK_SIZE * BLOCK_SIZE / 16; i += LOCAL_SIZE)
    pending_block[i] = pending_copy[i];
  group_barrier();
  if (LOCAL_ID == 0) {
    schedule.started[block] = 1;
    atomic_add(&counters->visited_cell_count, head);
    release_block(schedule, block, read_count);
  }
}
