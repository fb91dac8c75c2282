// The types of flats.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The cells that seed a search: those adjacent to higher ground, to an exit (a drained cell of the same
// height), or to an exit or the edge of the data.
enum { SEEDS_AT_HIGHER_GROUND, SEEDS_AT_EXITS, SEEDS_AT_EXITS_AND_EDGE };

// The cells of a chunk on a CPU; see flats.cl.
enum { CPU_FLAT_CHUNK_SIZE = 8 };

// The state of a breadth-first search. queue[head, frontier_end) holds the cells at `distance`, and
// queue[frontier_end, tail) those found since.
typedef struct BfsState {
  uint32_t head, frontier_end, tail;
  int32_t distance;       // In steps between neighbours, where a seed has 1.
  uint32_t next_arrival;  // The index of the first BfsArrival that has not been queued.
} BfsState;

// A cell that the search in an adjacent tile reaches. A list of these is sorted by `distance`.
typedef struct BfsArrival {
  uint32_t cell;
  int32_t distance;
  uint32_t level_end;  // The index past the last arrival with the same distance.
} BfsArrival;

SHARED_TYPES_END
