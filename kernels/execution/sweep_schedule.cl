// The schedule of a sweep: the worklist of blocks, and their inboxes. sweep.hpp describes the algorithm.
#pragma once
#include "execution/coherence.cl"
#include "execution/prefetch.cl"
#include "execution/sweep_frontier.cl"

#define INBOX_CAPACITY (SWEEP_INBOX_FACTOR * BLOCK_SIZE)
#define CELL_INDEX_BITS (2 * BLOCK_BITS)
#define CELL_INDEX_MASK ((1 << CELL_INDEX_BITS) - 1)
// From its low bits, a *message* holds the index of a cell in its block, the direction in which the message
// entered that cell, and a nonzero tag of the round.
#define ROUND_TAG_SHIFT (CELL_INDEX_BITS + 3)

// The cells that a work-item gathers before it solves any, and the edges that they can have.
#define BATCH (DEVICE_IS_CPU ? 128 : 1)
#define EDGE_BATCH (DEVICE_IS_CPU ? 8 * BATCH : 1)

// The worklist and the inboxes are ring buffers, in which 0 is an empty slot.
typedef struct {
  int block_column_count, block_count;
  global SweepCounters* counters;
  global uint* worklist;  // Each entry is a block plus 1.
  uint worklist_mask;
  // For each block, the count of all its messages in the high half. The low half is the count of unread ones,
  // plus SWEEP_LISTED_BY_HOST. A block is listed or being visited exactly while that half is not 0.
  global uint* inbox_states;
  global uint* inboxes;
  // Not 0 for a block that has been visited. One more row of blocks lies before and after the tile's own,
  // where 1 means that a message was sent across the tile's border.
  global uchar* started;
  uint round_tag;
} SweepSchedule;

// The work-groups that wait in a GPU's round for blocks that it lists itself, beyond one for each listed
// block.
#define SPARE_GROUP_COUNT 64

// Sets the range of the worklist that the next launch may take: up to `max_count` of the listed blocks, and
// `extra_count` more, which that launch may list itself.
kernel void begin_sweep_round(global SweepCounters* counters, uint max_count, uint extra_count) {
  const uint first = min(counters->taken_count, min(counters->round_end, counters->listed_count));
  counters->taken_count = first;
  const uint listed_count = counters->listed_count - first;
  counters->round_group_count =
      listed_count > 0 && extra_count > 0 ? 2 * listed_count + SPARE_GROUP_COUNT : listed_count;
  counters->round_end = first + min(listed_count, max_count) + extra_count;
  counters->is_round_over = 0;
  ++counters->round;
}

INLINE int count_block_columns(Shape shape) { return (shape.column_count + BLOCK_SIZE - 1) >> BLOCK_BITS; }

// The cells of a block that lie in the tile.
typedef struct {
  int left, top, column_count, row_count;
} BlockExtent;

INLINE BlockExtent get_block_extent(Shape shape, uint block) {
  const int left = block % count_block_columns(shape) << BLOCK_BITS,
            top = shape.interior_rows.top + (block / count_block_columns(shape) << BLOCK_BITS);
  return (BlockExtent){left, top, min(BLOCK_SIZE, shape.column_count - left),
                       min(BLOCK_SIZE, shape.interior_rows.bottom - top)};
}

INLINE uint get_index_in_block(int x, int y) {
  return (y & (BLOCK_SIZE - 1)) << BLOCK_BITS | (x & (BLOCK_SIZE - 1));
}

INLINE global uint* get_worklist_slot(SweepSchedule schedule, uint index) {
  return schedule.worklist + (index & schedule.worklist_mask);
}

INLINE void list_block(SweepSchedule schedule, uint block) {
  store_atomically(get_worklist_slot(schedule, atomic_inc(&schedule.counters->listed_count)), block + 1);
}

// Whether no block is listed or being visited. Both counts only grow, so the order of the loads matters.
INLINE bool is_sweep_finished(SweepSchedule schedule) {
  const uint released_count = load_atomically(&schedule.counters->released_count);
  // A GPU's fence would flush the cache of the work-groups beside this one.
  if (released_count != load_atomically(&schedule.counters->listed_count)) return false;
  device_fence();
  return released_count == load_atomically(&schedule.counters->listed_count);
}

// Ends a visit, once its messages are sent. `read_count` is the part of the inbox's state that it has
// handled.
INLINE void release_block(SweepSchedule schedule, uint block, uint read_count) {
  device_fence();
  if ((atomic_sub(schedule.inbox_states + block, read_count) & 0xffff) != read_count)
    list_block(schedule, block);
  device_fence();
  atomic_inc(&schedule.counters->released_count);
}

INLINE uint count_unread_messages(uint inbox_state) { return inbox_state & (SWEEP_LISTED_BY_HOST - 1); }

INLINE global uint* get_inbox_slot(SweepSchedule schedule, uint block, uint index) {
  return schedule.inboxes + ((long)block * INBOX_CAPACITY + index % INBOX_CAPACITY);
}

// The slot of unread message `i`. It is empty until its sender has written it.
INLINE global uint* get_unread_slot(SweepSchedule schedule, uint block, uint inbox_state, uint i) {
  return get_inbox_slot(schedule, block, (inbox_state >> 16) - count_unread_messages(inbox_state) + i);
}

// Notifies `block` that a predecessor of one of its cells is finished. `message` lacks the round's tag. A
// device_fence() must precede it.
INLINE void send_message(SweepSchedule schedule, int block, uint message) {
  if ((uint)block >= schedule.block_count) {
    schedule.started[block] = 1;
    return;
  }
  const uint inbox_state = atomic_add(schedule.inbox_states + block, 0x10001);
  store_atomically(get_inbox_slot(schedule, block, inbox_state >> 16), schedule.round_tag | message);
  if ((inbox_state & 0xffff) == 0) list_block(schedule, block);
}

INLINE bool is_step_in_block(int i, int j, int k) {
  return (uint)((i + get_step_x(k)) | (j + get_step_y(k))) < BLOCK_SIZE;
}

// The message from a cell to its neighbour k in another block, and that block.
typedef struct {
  int block;
  uint message;
} Crossing;

INLINE Crossing get_crossing(SweepSchedule schedule, int block, uint index, int k) {
  const int x = (int)(index & (BLOCK_SIZE - 1)) + get_step_x(k),
            y = (int)(index >> BLOCK_BITS) + get_step_y(k);
  return (Crossing){block + (y >> BLOCK_BITS) * schedule.block_column_count + (x >> BLOCK_BITS),
                    k << CELL_INDEX_BITS | get_index_in_block(x, y)};
}
