// Labels each cell with the pit that it descends to, by pointer jumping: first inside each square patch of
// cells, then between the patches' boundaries. Label 0 is for all cells that drain to the edge or the sea. A
// path that leaves the tile gets a proxy label; see lib/algorithms/drainage/depressions.cpp.
#pragma once
#include "algorithms/drainage/basins.h"
#include "algorithms/drainage/descent.cl"
#include "execution/coherence.cl"
#include "execution/marks.cl"
#include "execution/prefetch.cl"
#include "execution/work_group.cl"

// Flags a label that is not yet a basin, but the index of a boundary cell farther downstream.
#define VIA_BOUNDARY 0x80000000

// Provisional directions other than the neighbours 0 to 7: the path ends in a pit, or leaves the land.
enum { ENDS_IN_PIT = 8, ENDS_OUTSIDE };

// Points each cell of an undrained flat at its flat neighbour that is farthest down the regional slope. The
// few cells without one become pits, which the host merges again. Other cells keep their flow direction.
kernel void assign_provisional_directions(Shape shape, TieBreakOrder tie_break,
                                          global const uchar* directions,
                                          global uchar* provisional_directions) {
  EACH_BYTE_CELL (shape) {
    const uchar direction = directions[cell];
    uchar key = 0;
    bool leads_to_land = false;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const uchar neighbour_direction = directions[get_neighbour_index(shape, cell, k)];
      const uchar step_key = get_step_rank(tie_break, k) > 0 ? get_step_key(tie_break, k) : 0;
      key = max(key, (uchar)(neighbour_direction == FLAT ? step_key : 0));
      leads_to_land |= (direction == k) & (neighbour_direction != OUTSIDE);
    }
    const uchar flat_direction = key > 0 ? key & 7 : ENDS_IN_PIT;
    provisional_directions[cell] = direction == FLAT ? flat_direction
                                   : leads_to_land   ? direction
                                                     : ENDS_OUTSIDE;
  }
}

// The index of cell (x, y), with y from the tile's top, among the boundary cells of all patches. Each patch
// lists its top row, bottom row, left column and right column.
INLINE uint get_boundary_index(int patch_column_count, int x, int y) {
  const int i = x % PATCH_SIZE, j = y % PATCH_SIZE;
  const int index = j == 0 ? i : j == PATCH_SIZE - 1 ? PATCH_SIZE + i : (i == 0 ? 2 : 3) * PATCH_SIZE + j;
  return (y / PATCH_SIZE * patch_column_count + x / PATCH_SIZE) * PATCH_BOUNDARY_SIZE + index;
}

INLINE bool is_patch_outside(Shape shape, global const uchar* provisional_directions, int column_count,
                             int row_count) {
  uchar difference_bits = 0;
  for (int j = 0; j < row_count && difference_bits == 0; ++j) {
    for (int i = 0; i < column_count; ++i)
      difference_bits |= provisional_directions[(long)j * shape.pitch + i] ^ ENDS_OUTSIDE;
  }
  return difference_bits == 0;
}

// One work-group of any size labels each patch. It appends the patch's pits to `pits`, where entry i has the
// label first_pit_label + i, and copies the labels of the patch's boundary to `boundary_labels`.
kernel void label_patches(Shape shape, global const float* height,
                          global const uchar* restrict provisional_directions, uint first_pit_label,
                          global uint* restrict basins, global uint* boundary_labels, global Pit* pits,
                          uint capacity, global uint* pit_count) {
  const int left = get_group_id(0) * PATCH_SIZE, top = shape.interior_rows.top + get_group_id(1) * PATCH_SIZE;
  const int column_count = min(PATCH_SIZE, shape.column_count - left),
            row_count = min(PATCH_SIZE, shape.interior_rows.bottom - top);
  const CellIndex origin = get_cell_index(shape, left, top);
  WORK_GROUP_LOCAL ushort pointers[PATCH_SIZE * PATCH_SIZE];
  // A CPU jumps in place, so that each jump profits from those before it.
#if DEVICE_IS_CPU
  ushort* jumped = pointers;
#else
  local ushort jumped[PATCH_SIZE * PATCH_SIZE];
#endif
  WORK_GROUP_LOCAL int last_changed_pass;

  global uint* patch_labels =
      boundary_labels + (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * PATCH_BOUNDARY_SIZE;
  if (DEVICE_IS_CPU && is_patch_outside(shape, provisional_directions + origin, column_count, row_count)) {
    for (int j = 0; j < row_count; ++j) {
      for (int i = 0; i < column_count; ++i) basins[origin + j * shape.pitch + i] = 0;
    }
    for (int index = 0; index < PATCH_BOUNDARY_SIZE; ++index) patch_labels[index] = 0;
    return;
  }

  // Point each cell at its receiver. The last cell of each path in the patch points at itself.
  for (int j = 0; j < row_count; ++j) {
    global const uchar* row = provisional_directions + origin + j * shape.pitch;
    prefetch_range(row + PATCH_SIZE + PATCH_SIZE - 1, 1);  // For the next patch.
    INDEPENDENT
    for (int i = LOCAL_ID; i < column_count; i += LOCAL_SIZE) {
      const int direction = row[i];
      const int next_i = i + get_step_x(direction & 7), next_j = j + get_step_y(direction & 7);
      pointers[j * PATCH_SIZE + i] = (direction < 8) & ((uint)(next_i | next_j) < PATCH_SIZE)
                                         ? next_j * PATCH_SIZE + next_i
                                         : j * PATCH_SIZE + i;
    }
    for (int i = column_count + LOCAL_ID; i < PATCH_SIZE; i += LOCAL_SIZE)
      pointers[j * PATCH_SIZE + i] = j * PATCH_SIZE + i;
  }
  // Jump pointers, forward and backward, until each cell points at the end of its path. Each pass multiplies
  // the jump by at least 9, so 5 cover a patch. On a CPU, one leaves so little that it is followed below. The
  // bounds end a cycle from a damaged scratch file.
  for (int pass = 1; pass <= (DEVICE_IS_CPU ? 1 : 8); ++pass) {
    int changed_bits = 0;
    if (LOCAL_ID == 0 && pass == 1) last_changed_pass = 0;
    group_barrier();
    UNVECTORISED
    for (int i = LOCAL_ID; i < row_count * PATCH_SIZE; i += LOCAL_SIZE)
      jumped[i] = pointers[pointers[pointers[i]]];
    group_barrier();
    UNVECTORISED
    for (int i = row_count * PATCH_SIZE - 1 - LOCAL_ID; i >= 0; i -= LOCAL_SIZE) {
      const int intermediate = jumped[jumped[i]];
      changed_bits |= intermediate ^ (pointers[i] = jumped[intermediate]);
    }
    if (changed_bits) group_max(&last_changed_pass, pass);
    group_barrier();
    if (last_changed_pass < pass) break;
  }

  // Reserve the labels of the work-item's pits at once.
  uint slot = 0;
  for (int j = LOCAL_ID; j < row_count; j += LOCAL_SIZE) {
    for (int i = 0; i < column_count; ++i)
      slot += provisional_directions[origin + j * shape.pitch + i] == ENDS_IN_PIT;
  }
  if (slot > 0) slot = atomic_add(pit_count, slot);

  // Label the end of each path.
  for (int j = LOCAL_ID; j < row_count; j += LOCAL_SIZE) {
    prefetch_range(basins + origin + (j + PREFETCH_ROW_COUNT) * shape.pitch, sizeof(uint) * PATCH_SIZE);
    for (int first = 0; first < column_count; first += MATCH_COUNT) {
      const int first_index = j * PATCH_SIZE + first;
      DECLARE_MATCHES(ends, i, column_count - first, pointers[first_index + i] == first_index + i);
      EACH_MATCH (i, ends) {
        const int x = left + first + i, y = top + j;
        const CellIndex cell = get_cell_index(shape, x, y);
        const int direction = provisional_directions[cell];
        uint label = 0;
        if (direction < 8) {
          const int next_x = x + get_step_x(direction), next_y = y + get_step_y(direction);
          label = next_y < shape.interior_rows.top ? 1 + next_x
                  : next_y >= shape.interior_rows.bottom
                      ? 1 + shape.column_count + next_x
                      : VIA_BOUNDARY |
                            get_boundary_index(get_num_groups(0), next_x, next_y - shape.interior_rows.top);
        } else if (direction == ENDS_IN_PIT) {
          if (slot < capacity) pits[slot] = (Pit){x, y, height[cell]};
          label = first_pit_label + slot++;
        }
        basins[cell] = label;
      }
    }
  }
  group_barrier();
  // Copy that label to the rest of the path.
  global const uint* patch_basins = basins + origin;
  for (int j = 0; j < row_count; ++j) {
    global uint* row = basins + origin + j * shape.pitch;
    UNVECTORISED
    for (long i = LOCAL_ID; i < column_count; i += LOCAL_SIZE) {
      uint end = pointers[j * PATCH_SIZE + i];
      if (DEVICE_IS_CPU && pointers[end] != end) {
        for (int hop = 0; hop < PATCH_SIZE * PATCH_SIZE && pointers[end] != end; ++hop) end = pointers[end];
        pointers[pointers[j * PATCH_SIZE + i]] = end;
      }
      if (DEVICE_IS_CPU || end != j * PATCH_SIZE + i)
        row[i] = patch_basins[end + end / PATCH_SIZE * (shape.pitch - PATCH_SIZE)];
    }
  }
  group_barrier();

  for (int index = LOCAL_ID; index < PATCH_BOUNDARY_SIZE; index += LOCAL_SIZE) {
    const int offset = index % PATCH_SIZE, side = index / PATCH_SIZE % 2 * (PATCH_SIZE - 1);
    const int i = index < 2 * PATCH_SIZE ? offset : side, j = index < 2 * PATCH_SIZE ? side : offset;
    patch_labels[index] = i < column_count && j < row_count ? basins[origin + j * shape.pitch + i] : 0;
  }
}

// Shortens every path between boundary cells eightfold, and sets `unfinished` if any has not reached its
// basin.
kernel void jump_boundary_labels(uint count, global const uint* boundary_labels, global uint* jumped_labels,
                                 global uint* unfinished) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  uint label = boundary_labels[i];
  for (int hop = 1; hop < 8 && label & VIA_BOUNDARY; ++hop) label = boundary_labels[label & ~VIA_BOUNDARY];
  jumped_labels[i] = label;
  if (label & VIA_BOUNDARY) set_flag(unfinished);
}

// Replaces each label that refers to a boundary cell with the basin of that cell.
kernel void resolve_labels(Shape shape, global const uint* boundary_labels, global uint* basins) {
  EACH_CELL (shape) {
    const uint label = basins[cell],
               boundary_label = boundary_labels[label & VIA_BOUNDARY ? label & ~VIA_BOUNDARY : 0];
    basins[cell] = label & VIA_BOUNDARY ? boundary_label : label;
  }
}
