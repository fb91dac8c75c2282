// A CPU's queue of the cells of a sweep whose predecessors are all finished.
#pragma once
#include "execution/sweep_schedule.cl"

// On a CPU, the few cells that are ready in one block would leave the vectors empty. So a work-item takes
// another block whenever its queue runs short. An *entry* of the queue is a block's slot, followed by the
// index of a cell in that block. It is also the index of the cell's pending count. The newest entries are
// popped first, while their neighbours are still in the cache.
#define QUEUE_CAPACITY SWEEP_CPU_QUEUE_CAPACITY
// An idle work-item leaves its round after this many polls of the worklist, about 0.2 ms.
#define MAX_POLL_COUNT 8192
// A round ends once a work-item has visited this many cells, so that progress is reported often.
#define ROUND_CELL_COUNT (1 << 22)
// A started block's entry in SweepSchedule::started is 1 plus the number of its first rows that are known to
// be finished, or this once it has no slot.
#define BLOCK_FINISHED 255

// Runs the next statement in vectors, for each n below `count` and up to the next multiple of 16.
#define EACH_VECTOR_ELEMENT(n, count) INDEPENDENT for (long n = 0; n < (((long)(count) + 15) & -16); ++n)

// Runs the next statement for each n below `count`, one at a time.
#define EACH_SCALAR_ELEMENT(n, count) UNVECTORISED for (long n = 0; n < (count); ++n)

typedef struct {
  global uint* entries;
  uint length;
  global uchar* pending;
  // The blocks that are taken, oldest first. The first `drained_count` have no entry left in the queue.
  struct {
    uint block, read_count;
  } visits[2 * SWEEP_CPU_MAX_BLOCK_COUNT];
  uint visit_count, drained_count, max_visit_count;
  // For each mask, a lane for each of its set bits k: k itself, and the offset of neighbour k in a block.
  // Writing all lanes and advancing by the count saves a branch that cannot be predicted.
  uchar8 set_bits[256];
  uint8 entry_offsets[256];
  CellIndex neighbour_offsets[8], transient_offsets[8];
} ReadyQueue;

// The cells of a batch. The elements beyond `count` are undefined.
typedef struct {
  uint entries[BATCH], blocks[BATCH], cells[BATCH], transients[BATCH], spacing_indices[BATCH];
  int x[BATCH], y[BATCH];
  uint predecessors[BATCH], successors[BATCH];
  uchar crossing_masks[BATCH];  // The successors in other blocks.
  int count;
} ReadyCells;

INLINE void initialize_queue(ReadyQueue* queue, Shape shape, int transient_pitch, global uint* entries,
                             global uchar* pending) {
  queue->entries = entries;
  queue->pending = pending;
  queue->length = queue->visit_count = queue->drained_count = 0;
  for (int k = 0; k < 8; ++k) {
    queue->neighbour_offsets[k] = get_neighbour_index(shape, 0, k);
    queue->transient_offsets[k] = get_step_y(k) * transient_pitch + get_step_x(k);
  }
  queue->set_bits[0] = 0;
  queue->entry_offsets[0] = 0;
  for (uint mask = 1; mask < 256; ++mask) {
    const uint k = find_lowest_bit(mask), rest = mask & (mask - 1);
    const uint offset = get_step_y(k) * BLOCK_SIZE + get_step_x(k);
    queue->set_bits[mask] = (uchar8)((uchar)k, queue->set_bits[rest].s0123, queue->set_bits[rest].s456);
    queue->entry_offsets[mask] =
        (uint8)(offset, queue->entry_offsets[rest].s0123, queue->entry_offsets[rest].s456);
  }
}

// `first` plus each bit that is set in the byte `mask`, in the first popcount(mask) lanes.
INLINE uint8 list_set_bits(const ReadyQueue* queue, uint mask, uint first) {
  return convert_uint8(queue->set_bits[mask]) + first;
}

// A mask of the bytes of `word` that equal `value`.
INLINE uint find_equal_bytes(ulong word, uchar value) {
  const ulong low_bits = 0x7f7f7f7f7f7f7f7f, difference = word ^ value * 0x0101010101010101;
  return (~(((difference & low_bits) + low_bits) | difference | low_bits) >> 7) * 0x0102040810204080 >> 56;
}

// Writes 8 n + k to `output` for each bit k of masks[n], and returns their count. `masks` must be 0 from
// `count` to the next multiple of 8, and `output` needs 8 spare elements.
INLINE int list_mask_bits(const ReadyQueue* queue, const uchar* masks, int count, uint* output) {
  uint indices[BATCH + 8];
  size_t index_count = 0, output_count = 0;
  for (long n = 0; n < count; n += 8) {
    const uint selection = find_equal_bytes(as_ulong(vload8(0, masks + n)), 0) ^ 255;
    vstore8(list_set_bits(queue, selection, n), 0, indices + index_count);
    index_count += popcount(selection);
  }
  for (size_t i = 0; i < index_count; ++i) {
    const uint mask = masks[indices[i]];
    vstore8(list_set_bits(queue, mask, 8 * indices[i]), 0, output + output_count);
    output_count += popcount(mask);
  }
  return output_count;
}

// Decrements the pending count of each entry in `dependents`, and enqueues those that become ready.
INLINE void resolve_dependencies(ReadyQueue* queue, const uint* dependents, int count) {
  global uchar* const pending = queue->pending;
  global uint* const entries = queue->entries;
  size_t length = queue->length;
  // In a single loop, each load of a count would wait for the address of the previous store to the queue.
  uint remaining[INBOX_CAPACITY];
  EACH_SCALAR_ELEMENT (i, count) remaining[i] = --pending[dependents[i]];
  // An entry is written even if its cell is not ready, which saves a branch.
  EACH_SCALAR_ELEMENT (i, count) {
    entries[length] = dependents[i];
    length += remaining[i] == PENDING_NONE;
  }
  queue->length = length;
}

// Sets the pending counts of a block that has not been visited, and enqueues its cells that are ready.
INLINE void start_block(ReadyQueue* queue, SweepSchedule schedule, Shape shape, uint block, uint first_entry,
                        SweepGrids grids) {
  schedule.started[block] = 1;
  const BlockExtent extent = get_block_extent(shape, block);
  global uchar* pending = queue->pending + first_entry;
  uint skipped_count = 0;
  for (int j = 0; j < extent.row_count; ++j) {
    const CellIndex first = get_cell_index(shape, extent.left, extent.top + j),
                    ahead = first + 4 * shape.pitch;
    prefetch_range(grids.predecessors + ahead, BLOCK_SIZE + 64);
    prefetch_range(grids.codes + ahead, sizeof(uint) * BLOCK_SIZE);
    skipped_count +=
        initialize_pending_row(shape, first, extent.column_count, grids, pending + (j << BLOCK_BITS));
  }
  if (skipped_count > 0) atomic_add(&schedule.counters->visited_cell_count, skipped_count);
  global uint* end = queue->entries + queue->length;
  for (int j = 0; j < extent.row_count; ++j) {
    for (int i = 0; i < extent.column_count; i += 8) {
      const uint index = j << BLOCK_BITS | i, in_grid = (1 << min(extent.column_count - i, 8)) - 1;
      const uint selection =
          find_equal_bytes(*(global const ulong*)(pending + index), PENDING_NONE) & in_grid;
      vstore8(list_set_bits(queue, selection, first_entry + index), 0, end);
      end += popcount(selection);
    }
  }
  queue->length = end - queue->entries;
}

// The column and the row of a message's sender, from the corner of the block that receives it.
INLINE int2 get_sender_position(uint message) {
  const int k = message >> CELL_INDEX_BITS & 7;
  return (int2)((int)(message & (BLOCK_SIZE - 1)) - get_step_x(k),
                (int)(message >> BLOCK_BITS & (BLOCK_SIZE - 1)) - get_step_y(k));
}

// Enqueues the cells of `block` that are ready. Returns the `read_count` for release_block().
INLINE uint enqueue_block(ReadyQueue* queue, SweepSchedule schedule, Shape shape, uint block,
                          SweepGrids grids, SweepTransients transients) {
  const uint inbox_state = load_atomically(schedule.inbox_states + block);
  device_fence();
  if (!schedule.started[block]) acquire_slot(transients, block, schedule.counters->slot_count);
  const uint slot = get_block_slot(transients, block), first_entry = slot << CELL_INDEX_BITS;
  if (!schedule.started[block]) start_block(queue, schedule, shape, block, first_entry, grids);

  uint messages[INBOX_CAPACITY], count = 0;
  for (; count < count_unread_messages(inbox_state); ++count) {
    global uint* inbox_slot = get_unread_slot(schedule, block, inbox_state, count);
    if ((messages[count] = load_atomically(inbox_slot)) == 0) break;
    store_atomically(inbox_slot, 0);
  }
  device_fence();
  // A cell that waits for nothing may be sent a message after its block is finished.
  if (schedule.started[block] != BLOCK_FINISHED) {
    for (uint n = 0; n < count && uses_slots(transients); ++n) {
      const int2 sender = get_sender_position(messages[n]);
      copy_words(
          transients.words + (long)get_slot_transient(slot, sender.x, sender.y) * transients.word_count,
          get_margin_words(transients, block, sender.x, sender.y), transients.word_count);
    }
    for (uint n = 0; n < count; ++n) messages[n] = first_entry + (messages[n] & CELL_INDEX_MASK);
    resolve_dependencies(queue, messages, count);
  }
  return count + (inbox_state & SWEEP_LISTED_BY_HOST);
}

// Whether the worklist is empty, and a block that the host has marked may have its turn. Such blocks come
// last, so that few are unfinished at once.
INLINE bool can_list_marked_block(SweepSchedule schedule, uint taken_count) {
  global SweepCounters* counters = schedule.counters;
  return taken_count == load_atomically(&counters->listed_count) &&
         load_atomically(&counters->scanned_count) < schedule.block_count &&
         (int)load_atomically((global uint*)&counters->free_slot_count) > 0;
}

// Lists the next block that the host has marked, or returns false if there is none or no slot for it.
INLINE bool list_marked_block(SweepSchedule schedule) {
  global SweepCounters* counters = schedule.counters;
  if (atomic_dec(&counters->free_slot_count) > 0) {
    for (uint rank; (rank = atomic_inc(&counters->scanned_count)) < schedule.block_count;) {
      const uint block = counters->is_upward ? schedule.block_count - 1 - rank : rank;
      if (!(load_atomically(schedule.inbox_states + block) & SWEEP_LISTED_BY_HOST)) continue;
      list_block(schedule, block);
      return true;
    }
  }
  atomic_inc(&counters->free_slot_count);
  return false;
}

INLINE bool is_round_over(SweepSchedule schedule, uint taken_count) {
  return taken_count >= schedule.counters->round_end || load_atomically(&schedule.counters->is_round_over);
}

// Takes the next entry of the worklist. Returns 0 if there is none yet, or if the round is over.
INLINE uint try_take_worklist_entry(SweepSchedule schedule) {
  for (;;) {
    const uint index = load_atomically(&schedule.counters->taken_count);
    if (is_round_over(schedule, index)) return 0;
    global uint* slot = get_worklist_slot(schedule, index);
    const uint entry = load_atomically(slot);
    if (entry == 0 && !(can_list_marked_block(schedule, index) && list_marked_block(schedule))) return 0;
    if (entry == 0 || atomic_cmpxchg(&schedule.counters->taken_count, index, index + 1) != index) continue;
    store_atomically(slot, 0);
    return entry;
  }
}

// Returns whether a block is or can be listed for this round before a timeout. The work-item that would list
// it may have been preempted.
INLINE bool wait_for_worklist(SweepSchedule schedule) {
  for (int poll_count = 0; poll_count < MAX_POLL_COUNT; ++poll_count) {
    const uint index = load_atomically(&schedule.counters->taken_count);
    if (is_round_over(schedule, index)) return false;
    if (load_atomically(get_worklist_slot(schedule, index)) != 0 || can_list_marked_block(schedule, index))
      return true;
    if (is_sweep_finished(schedule)) return false;
    pause_polling();
  }
  return false;
}

// Takes listed blocks until the queue holds a batch, or the work-item has its share of them.
INLINE void refill_queue(ReadyQueue* queue, SweepSchedule schedule, Shape shape, SweepGrids grids,
                         SweepTransients transients) {
  if (queue->length == 0) {
    queue->drained_count = queue->visit_count;
    const uint taken_count = load_atomically(&schedule.counters->taken_count);
    const uint listed_count = load_atomically(&schedule.counters->listed_count) - taken_count;
    const int unscanned_count = schedule.block_count - load_atomically(&schedule.counters->scanned_count);
    const uint share = (listed_count + max(unscanned_count, 0)) / (uint)get_num_groups(0);
    queue->max_visit_count = min(share + 1, (uint)SWEEP_CPU_MAX_BLOCK_COUNT);
  }
  while (queue->length < BATCH && queue->visit_count - queue->drained_count < queue->max_visit_count) {
    const uint entry = try_take_worklist_entry(schedule), previous_length = queue->length;
    if (entry == 0) return;
    const uint block = entry - 1,
               read_count = enqueue_block(queue, schedule, shape, block, grids, transients);
    // A first visit may finish a block by skipping its cells.
    if (queue->length == previous_length && !(read_count & SWEEP_LISTED_BY_HOST)) {
      release_block(schedule, block, read_count);
    } else {
      queue->visits[queue->visit_count].block = block;
      queue->visits[queue->visit_count++].read_count = read_count;
    }
  }
}

// Marks a block that has no entry in the queue as BLOCK_FINISHED if it is so, and returns whether it is.
INLINE bool try_mark_block_finished(const ReadyQueue* queue, SweepSchedule schedule, uint block, uint slot,
                                    BlockExtent extent) {
  for (int j = schedule.started[block] - 1; j < extent.row_count; ++j) {
    global const uchar* pending = queue->pending + (slot << CELL_INDEX_BITS | j << BLOCK_BITS);
    uchar max_pending = 0;
    for (int i = 0; i < extent.column_count; ++i) max_pending = max(max_pending, pending[i]);
    if (max_pending <= PENDING_NONE) continue;
    schedule.started[block] = 1 + j;
    return false;
  }
  schedule.started[block] = BLOCK_FINISHED;
  return true;
}

INLINE void remove_drained_visits(ReadyQueue* queue) {
  if (queue->drained_count == 0) return;
  queue->visit_count -= queue->drained_count;
  for (uint i = 0; i < queue->visit_count; ++i) queue->visits[i] = queue->visits[queue->drained_count + i];
  queue->drained_count = 0;
}

INLINE void pop_cells(ReadyQueue* queue, SweepSchedule schedule, Shape shape, SweepTransients transients,
                      ReadyCells* ready) {
  const int count = ready->count = min(queue->length, (uint)BATCH);
  queue->length -= count;
  global const uint* entries = queue->entries + queue->length;
  EACH_SCALAR_ELEMENT (n, count) ready->blocks[n] = get_slot_block(transients, entries[n] >> CELL_INDEX_BITS);
  const float inverse_column_count = 1.0f / schedule.block_column_count;
  EACH_VECTOR_ELEMENT (n, count) {
    ready->entries[n] = entries[n];
    const uint block = ready->blocks[n], i = entries[n] & (BLOCK_SIZE - 1),
               j = entries[n] >> BLOCK_BITS & (BLOCK_SIZE - 1);
    // This quotient is exact for the 2^18 blocks that an entry can hold.
    const uint block_row = (int)(((int)block + 0.5f) * inverse_column_count);
    const uint x = ready->x[n] = (block - block_row * schedule.block_column_count) << BLOCK_BITS | i;
    const uint y = ready->y[n] = shape.interior_rows.top + (block_row << BLOCK_BITS | j);
    const uint cell = ready->cells[n] = (uint)get_cell_index(shape, 0, 0) + y * shape.pitch + x;
    ready->transients[n] =
        uses_slots(transients) ? get_slot_transient(entries[n] >> CELL_INDEX_BITS, i, j) : cell;
    ready->spacing_indices[n] = get_spacing_index(shape, x, y);
  }
}

// Resolves the dependencies, inside their own blocks, on the cells that pop_cells() has just returned.
INLINE void release_successors(ReadyQueue* queue, ReadyCells* ready) {
  const int count = ready->count;
  const uint* entries = ready->entries;
  uint table_offsets[BATCH];  // In bytes, for the successors in the cell's own block.
  EACH_VECTOR_ELEMENT (n, count) {
    const uint i = entries[n] & (BLOCK_SIZE - 1), j = entries[n] >> BLOCK_BITS & (BLOCK_SIZE - 1);
    const uint outside_mask = (i == 0 ? 7 << SOUTH_WEST : 0) |
                              (i == BLOCK_SIZE - 1 ? 3 << EAST | 1 << NORTH_EAST : 0) |
                              (j == 0 ? 7 << NORTH_WEST : 0) | (j == BLOCK_SIZE - 1 ? 7 << SOUTH_EAST : 0);
    ready->crossing_masks[n] = ready->successors[n] & outside_mask & -((int)n < count);
    table_offsets[n] = (ready->successors[n] & ~outside_mask) * sizeof(uint8);
  }
  uint dependents[8 * BATCH + 8];
  size_t dependent_count = 0;
  EACH_SCALAR_ELEMENT (n, count) {
    const uint8 offsets = *(const uint8*)((const uchar*)queue->entry_offsets + table_offsets[n]);
    vstore8(offsets + entries[n], 0, dependents + dependent_count);
    dependent_count += popcount(table_offsets[n]);
  }
  resolve_dependencies(queue, dependents, dependent_count);
}

// Sends the messages of a batch that has been stored.
INLINE void notify_adjacent_blocks(const ReadyQueue* queue, SweepSchedule schedule,
                                   SweepTransients transients, const ReadyCells* ready) {
  uint edges[5 * BATCH + 8];
  const int edge_count = list_mask_bits(queue, ready->crossing_masks, ready->count, edges);
  for (int e = 0; e < edge_count; ++e) {
    const uint n = edges[e] >> 3;
    const Crossing crossing =
        get_crossing(schedule, ready->blocks[n], ready->entries[n] & CELL_INDEX_MASK, edges[e] & 7);
    if (uses_slots(transients)) {
      const int2 sender = get_sender_position(crossing.message);
      copy_words(get_margin_words(transients, crossing.block, sender.x, sender.y),
                 transients.words + (long)ready->transients[n] * transients.word_count,
                 transients.word_count);
    }
    device_fence();
    send_message(schedule, crossing.block, crossing.message);
  }
}
