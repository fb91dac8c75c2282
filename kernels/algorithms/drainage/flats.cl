// Drains flats toward their exits and away from higher ground (Barnes, Lehman and Mulla 2014). Two
// breadth-first searches give each FLAT cell its distance from an exit and from higher ground, and
// drain_flats combines them. Two adjacent FLAT cells always have the same height.
//
// Kernels work on the list of the *chunks* that hold a FLAT cell. A chunk is a vector of cells in a row on a
// CPU, and one cell on a GPU.
#pragma once
#include "algorithms/drainage/descent.cl"
#include "algorithms/drainage/flats.h"
#include "execution/marks.cl"
#include "execution/prefetch.cl"

// The distance of a cell that the search has not reached.
#define UNREACHED 0

#if DEVICE_IS_CPU
#define FLAT_CHUNK_SIZE CPU_FLAT_CHUNK_SIZE
#define CHUNK_LOOP VECTORISE_LOOP(8)
#else
#define FLAT_CHUNK_SIZE 1
#define CHUNK_LOOP
#endif

// Runs the next statement for each cell of the chunk from `first`, with its index and its `lane` declared.
#define EACH_CHUNK_CELL(first) \
  CHUNK_LOOP for (long lane = 0, cell = (first); lane < FLAT_CHUNK_SIZE; ++lane, ++cell)

// Runs the next statement for each index i of a work-item's `run_length` chunks, out of `count`.
#define EACH_RUN_CHUNK(i)                                                                           \
  for (ulong i = get_global_id(0) * (ulong)run_length, run_end = min(i + run_length, (ulong)count); \
       i < run_end; ++i)

// Chunks are scattered, so a CPU prefetches the one that comes this much later.
#define CHUNK_PREFETCH_DISTANCE 6

// Prefetches the cells around the chunk from `first`, in a grid whose elements have `bytes` each.
INLINE void prefetch_chunk(Shape shape, global const void* grid, int bytes, CellIndex first) {
  for (int row = -1; row <= 1; ++row)
    prefetch_range((global const uchar*)grid + (first + row * shape.pitch) * bytes, 1);
}

// Moves each bit of `matches` to the first bit of its chunk.
INLINE uint find_chunk_starts(uint matches) {
  for (int shift = 1; shift < FLAT_CHUNK_SIZE; shift *= 2) matches |= matches >> shift;
  return matches & ~0u / ((1 << FLAT_CHUNK_SIZE) - 1);
}

INLINE bool has_level_neighbour(Shape shape, CellIndex cell, global const float* height) {
  bool is_level = false;
#pragma unroll
  for (int k = 0; k < 8; ++k) is_level |= height[get_neighbour_index(shape, cell, k)] == height[cell];
  return is_level;
}

// Removes the pits of a single cell from `matches`, the FLAT cells from `first`, unless `height` is null.
INLINE uint remove_pits(Shape shape, CellIndex first, uint matches, global const float* height) {
  EACH_MATCH (i, height ? matches & ~(matches << 1 | matches >> 1) : 0)
    matches ^= (uint)!has_level_neighbour(shape, first + i, height) << i;
  return matches;
}

// Appends the first cell of each chunk of a row, with one atomic operation, and adds up the FLAT cells. Given
// `height`, it omits the chunks that hold only pits of a single cell, as nearly all do in lidar.
kernel void list_flats(Shape shape, global const uchar* directions, global const float* height,
                       global uint* flat_count, global uint* chunks, uint capacity, global uint* count) {
  DECLARE_ROW(shape);
  // Chunks start one cell early, so that the neighbours of the last lie within the pitch.
  const CellIndex first = get_cell_index(shape, -1, y), last = first + 1 + shape.column_count;
  for (CellIndex cell = first; cell < last && DEVICE_IS_CPU && height; cell += MATCH_COUNT) {
    DECLARE_MATCHES(matches, i, last - cell, directions[cell + i] == FLAT);
    EACH_MATCH (i, matches & ~(matches << 1 | matches >> 1))
      prefetch_chunk(shape, height, sizeof(float), cell + i);
  }
  uint cell_count = 0, chunk_count = 0;
  for (CellIndex cell = first; cell < last; cell += MATCH_COUNT) {
    DECLARE_MATCHES(matches, i, last - cell, directions[cell + i] == FLAT);
    cell_count += popcount(matches);
    chunk_count += popcount(find_chunk_starts(remove_pits(shape, cell, matches, height)));
  }
  if (chunk_count == 0) return;
  atomic_add(flat_count, cell_count);
  uint slot = atomic_add(count, chunk_count);
  if (slot + chunk_count > capacity) return;
  for (CellIndex cell = first; cell < last; cell += MATCH_COUNT) {
    DECLARE_MATCHES(matches, i, last - cell, directions[cell + i] == FLAT);
    EACH_MATCH (i, find_chunk_starts(remove_pits(shape, cell, matches, height))) chunks[slot++] = cell + i;
  }
}

// Ranks the neighbours through which a flat can drain: faces above corners, then down the regional slope.
INLINE int get_exit_rank(TieBreakOrder tie_break, int k) {
  return (k & 1 ? 10 : 20) + get_step_rank(tie_break, k);
}

// The highest-ranked exit of `cell` that `seed_kind` allows, or FLAT if it has none.
INLINE int find_exit_direction(Shape shape, TieBreakOrder tie_break, int seed_kind, CellIndex cell,
                               global const float* height, global const uchar* directions) {
  int key = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const CellIndex neighbour = get_neighbour_index(shape, cell, k);
    const bool is_edge = (seed_kind == SEEDS_AT_EXITS_AND_EDGE) & is_nan(height[neighbour]);
    const bool is_seed = is_edge | ((height[neighbour] == height[cell]) & (directions[neighbour] != FLAT));
    key = max(key, (8 * (get_exit_rank(tie_break, k) + 100 * is_edge) + k) & -(int)is_seed);
  }
  return key > 0 ? key & 7 : FLAT;
}

INLINE bool has_higher_neighbour(Shape shape, CellIndex cell, global const float* height) {
  float max_height = height[cell];
#pragma unroll
  for (int k = 0; k < 8; ++k) max_height = max_float(height[get_neighbour_index(shape, cell, k)], max_height);
  return max_height > height[cell];
}

// Initialises `distances`, and counts the seeds in `level_size`. `exit_directions` is indexed by chunk and
// lane, and is not used by the search from higher ground.
kernel void seed_flats(uint run_count, uint run_length, uint count, global const uint* chunks, Shape shape,
                       global const uchar* directions, global int* distances, TieBreakOrder tie_break,
                       int seed_kind, global const float* height, global uchar* exit_directions,
                       global uint* level_size) {
  uint seed_count = 0;
  EACH_RUN_CHUNK (i) {
    const CellIndex ahead = chunks[min(i + CHUNK_PREFETCH_DISTANCE, (ulong)count - 1)];
    prefetch_chunk(shape, height, sizeof(float), ahead);
    prefetch_chunk(shape, directions, 1, ahead);
    prefetch_range(distances + ahead, 1);
    if (seed_kind == SEEDS_AT_HIGHER_GROUND) {
      EACH_CHUNK_CELL (chunks[i])
        seed_count += distances[cell] =
            (directions[cell] == FLAT) & has_higher_neighbour(shape, cell, height);
      continue;
    }
    EACH_CHUNK_CELL (chunks[i]) {
      const int direction = find_exit_direction(shape, tie_break, seed_kind, cell, height, directions);
      exit_directions[i * FLAT_CHUNK_SIZE + lane] = direction;
      seed_count += distances[cell] = (directions[cell] == FLAT) & (direction != FLAT);
    }
  }
  if (seed_count > 0) atomic_add(level_size, seed_count);
}

// Finds the cells after those at `distance` by testing every flat cell, and counts them in `level_size`. It
// suits a large level on a CPU. A neighbour that another work-item changes is not at `distance` either way.
kernel void scan_next_level(uint run_count, uint run_length, uint count, global const uint* chunks,
                            Shape shape, global const uchar* directions, global int* distances, int distance,
                            global uint* level_size) {
  uint reached_count = 0;
  EACH_RUN_CHUNK (i) {
    EACH_CHUNK_CELL (chunks[i]) {
      int has_predecessor = 0;
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, k);
        has_predecessor |= ((distances[neighbour] ^ distance) | (directions[neighbour] ^ FLAT)) == 0;
      }
      const int is_reached = has_predecessor & ((distances[cell] | (directions[cell] ^ FLAT)) == UNREACHED);
      distances[cell] += is_reached * (distance + 1);
      reached_count += is_reached;
    }
  }
  if (reached_count > 0) atomic_add(level_size, reached_count);
}

// Queues the cells at `distance`, with one atomic operation for each work-item.
kernel void queue_frontier(uint run_count, uint run_length, uint count, global const uint* chunks,
                           Shape shape, global const uchar* directions, global const int* distances,
                           int distance, global uint* queue, global BfsState* saved_state) {
  uint cell_count = 0;
  EACH_RUN_CHUNK (i) {
    EACH_CHUNK_CELL (chunks[i]) cell_count += distances[cell] == distance;
  }
  if (cell_count == 0) return;
  uint slot = atomic_add(&saved_state->tail, cell_count);
  EACH_RUN_CHUNK (i) {
    uint matches = 0;
    EACH_CHUNK_CELL (chunks[i]) matches |= (uint)(distances[cell] == distance) << (int)lane;
    EACH_MATCH (lane, matches) queue[slot++] = chunks[i] + lane;
  }
}

// Continues a breadth-first search from `state`, and saves it in `saved_state`. Several work-groups expand
// one level together. A single work-group expands level after level, until it has visited `max_visit_count`
// cells or the frontier has `min_parallel_count` cells.
kernel void expand_frontier(Shape shape, BfsState state, uint max_visit_count, uint min_parallel_count,
                            uint arrival_count, global const BfsArrival* arrivals,
                            global const uchar* directions, global int* distances, global uint* queue,
                            global BfsState* saved_state) {
  const CellIndex second_row = get_cell_index(shape, 0, shape.interior_rows.top + 1),
                  last_row = get_cell_index(shape, 0, shape.interior_rows.bottom - 1);
  for (const uint initial_head = state.head;;) {
    // Queue the arrivals of the next level. If the frontier is empty, skip ahead to their distance.
    if (state.next_arrival < arrival_count) {
      const BfsArrival first = arrivals[state.next_arrival];
      if (state.head == state.frontier_end) state.distance = first.distance - 1;
      const uint level_end = first.distance == state.distance + 1 ? first.level_end : state.next_arrival;
      for (uint i = state.next_arrival + get_global_id(0); i < level_end; i += get_global_size(0)) {
        const uint cell = arrivals[i].cell;
        if (directions[cell] == FLAT && group_compare_exchange(distances + cell, UNREACHED, first.distance))
          queue[group_increment(&saved_state->tail)] = cell;
      }
      state.next_arrival = level_end;
    }
    for (uint i = state.head + get_global_id(0); i < state.frontier_end; i += get_global_size(0)) {
      const CellIndex cell = queue[i];
      // Building a mask without branches leaves one mispredicted branch for each cell, not eight.
      uint unvisited_mask = 0;
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, k);
        unvisited_mask |=
            ((directions[neighbour] == FLAT) & (!DEVICE_IS_CPU || distances[neighbour] == UNREACHED)) << k;
      }
      // The search stays within the tile's interior rows.
      if (cell < second_row) unvisited_mask &= ~(7 << NORTH_WEST);
      if (cell >= last_row) unvisited_mask &= ~(7 << SOUTH_EAST);
      EACH_NEIGHBOUR (k, unvisited_mask) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, k);
        if (group_compare_exchange(distances + neighbour, UNREACHED, state.distance + 1))
          queue[group_increment(&saved_state->tail)] = neighbour;
      }
    }
    state.head = state.frontier_end;
    ++state.distance;
    if (get_num_groups(0) > 1) break;
    group_barrier();
    state.frontier_end = saved_state->tail;
    group_barrier();
    if ((state.frontier_end == state.head && state.next_arrival == arrival_count) ||
        state.frontier_end - state.head >= min_parallel_count || state.head - initial_head >= max_visit_count)
      break;
  }
  if (get_global_id(0) == 0) {
    saved_state->head = state.head;
    saved_state->distance = state.distance;
    saved_state->next_arrival = state.next_arrival;
  }
}

// Points each flat cell down the steepest slope of the potential 2 exit_distances - higher_distances. Exits
// weigh twice as much as higher ground, so some neighbour always has a lower potential. Seeds drain to their
// exit. `drained` may be `directions` itself.
kernel void drain_flats(uint count, Shape shape, TieBreakOrder tie_break, global const uint* chunks,
                        global const float* height, global const int* exit_distances,
                        global const int* higher_distances, global const uchar* exit_directions,
                        int undrained_code, global const uchar* directions, global uchar* drained) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const CellIndex ahead = chunks[min((ulong)i + CHUNK_PREFETCH_DISTANCE, (ulong)count - 1)];
  prefetch_chunk(shape, height, sizeof(float), ahead);
  prefetch_chunk(shape, exit_distances, sizeof(int), ahead);
  prefetch_chunk(shape, higher_distances, sizeof(int), ahead);
  EACH_CHUNK_CELL (chunks[i]) {
    // Unsigned, because the distances of cells that are not FLAT are undefined.
    const uint potential = 2 * (uint)exit_distances[cell] - higher_distances[cell];
    float slopes[8], max_slope = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      const int drop = potential - (2 * (uint)exit_distances[neighbour] - higher_distances[neighbour]);
      slopes[k] = (drop & -(int)(height[neighbour] == height[cell])) * (k & 1 ? M_SQRT1_2_F : 1);
      max_slope = max_float(slopes[k], max_slope);
    }
    const int steepest_direction = choose_steepest_direction(tie_break, slopes, max_slope);
    const int distance = exit_distances[cell], exit_direction = exit_directions[i * FLAT_CHUNK_SIZE + lane];
    const int flat_direction = distance == UNREACHED ? undrained_code
                               : distance == 1       ? exit_direction
                                                     : steepest_direction;
    drained[cell] = directions[cell] == FLAT ? flat_direction : directions[cell];
  }
}
