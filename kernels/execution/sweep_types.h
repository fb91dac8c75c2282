// The types that the host and the kernels of a sweep share. sweep.hpp describes the algorithm.
#pragma once

#include "common/shared_types.h"

SHARED_TYPES_BEGIN

enum {
  // log2 of the cells along a side of a block.
  SWEEP_CPU_BLOCK_BITS = 7,
  SWEEP_GPU_BLOCK_BITS = 6,
  // An inbox holds this many messages for each cell along a side of its block. It is a power of two above 13:
  // up to three edges cross into each border cell of four sides, and a visit that stops early leaves at most
  // one side's cells.
  SWEEP_INBOX_FACTOR = 16,
  // In the state of an inbox, marks a block that was listed without a message.
  SWEEP_LISTED_BY_HOST = 0x8000,
  // The transients along a side of a slot; see sweep_transients.cl.
  SWEEP_CPU_SLOT_PITCH = (1 << SWEEP_CPU_BLOCK_BITS) + 2,
  // The blocks that a CPU's work-item visits at once, and the entries of its queue: one for each of their
  // cells, and spare ones for a vector.
  SWEEP_CPU_MAX_BLOCK_COUNT = 16,
  SWEEP_CPU_QUEUE_CAPACITY = (SWEEP_CPU_MAX_BLOCK_COUNT << 2 * SWEEP_CPU_BLOCK_BITS) + 16
};

typedef struct SweepCounters {
  // The entries of the worklist that have been added, that work-groups have taken or wait for, and whose
  // visits have ended.
  uint32_t listed_count, taken_count, released_count;
  uint32_t visited_cell_count;
  uint32_t round;
  uint32_t round_group_count;  // The work-groups that a GPU uses in this round.
  uint32_t round_end;          // The round takes the entries before this one.
  // A CPU lists the host's blocks one at a time, whenever its worklist is empty: from the top, or from the
  // bottom if `is_upward`. `scanned_count` blocks have had their turn.
  uint32_t scanned_count, is_upward;
  int32_t slot_count, free_slot_count;  // A block is listed only if a slot is left for it.
  uint32_t is_round_over;  // 1 once a CPU's work-item has visited its share of cells in this round.
  uint32_t total[2];       // The low and the high word of the sum that SWEEP_FINISH adds to.
} SweepCounters;

SHARED_TYPES_END
