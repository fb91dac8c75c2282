// Cuts through roads and other narrow banks, for lib/algorithms/drainage/breach.cpp and cuts.cpp.
#pragma once
#include "algorithms/drainage/breach.h"
#include "algorithms/drainage/depressions.h"
#include "algorithms/drainage/surface.h"
#include "algorithms/drainage/tie_break.h"
#include "common/neighbours.cl"

// Metres. Taller obstacles are hills, not banks.
#define MAX_BANK_HEIGHT 15.0f
// The greatest ratio of a bank's height to its pond's depth. A taller bank is not what holds the pond back.
#define MAX_HEIGHT_TO_DEPTH 4.0f
// Metres that water may rise and fall across a bridge or a causeway. A greater fall marks a dam or a dike.
#define MAX_WATER_RISE 0.1f
#define MAX_WATER_FALL 1.0f

INLINE CellIndex get_ray_cell(Shape shape, BreachCut cut, int direction_x, int direction_y, int step) {
  return get_cell_index(shape, cut.x + get_ray_offset(direction_x, step),
                        cut.y + get_ray_offset(direction_y, step));
}

// Sets each cut to the straight line to lower ground that removes the least earth, if there is one within
// `max_length` metres. `pond_floors` holds the floor of each basin's pond.
kernel void find_cheapest_cuts(uint count, Shape shape, global const Spacing* spacings, float max_length,
                               TieBreakOrder tie_break, global const float* height, global const uchar* cover,
                               global const Lake* lakes, global const uint* basins,
                               global const float* pond_floors, global BreachCut* cuts) {
  // Consecutive cuts go to different work-groups, so that a short list uses every core.
  const size_t i = get_local_id(0) * get_num_groups(0) + get_group_id(0);
  if (i >= count) return;
  BreachCut cut = cuts[i];
  const CellIndex start = get_cell_index(shape, cut.x, cut.y);
  if (cover[start] == COVER_BARRIER) return;
  const bool starts_on_water = cover[start] == COVER_WATER;
  const Spacing spacing = get_spacing(shape, spacings, cut.x, cut.y);
  const float level = max_float(lakes[basins[start]].level, height[start]),
              max_bed_height = get_max_bed_height(cut.floor, cut.spill);
  const float max_crest =
      cut.floor + (cut.spills_at_edge
                       ? MAX_BANK_HEIGHT
                       : min_float(MAX_BANK_HEIGHT, MAX_HEIGHT_TO_DEPTH * (cut.spill - cut.floor)));
  for (int v = -RAY_RING_RADIUS; v <= RAY_RING_RADIUS; ++v) {
    for (int u = -RAY_RING_RADIUS; u <= RAY_RING_RADIUS;
         u += v * v == RAY_RING_RADIUS * RAY_RING_RADIUS ? 1 : 2 * RAY_RING_RADIUS) {
      const float step_length = get_ground_distance(spacing, u, v) / RAY_RING_RADIUS;
      float cost = 0, crest = cut.floor;
      for (int step = 1; step * step_length <= max_length && cost <= cut.cost; ++step) {
        // A ray stops at the padding, which is NaN, before it can leave the grid.
        const CellIndex cell = get_ray_cell(shape, cut, u, v, step);
        const float z = height[cell];
        if (!(z <= max_crest) || cover[cell] == COVER_BARRIER) break;
        const bool is_water = cover[cell] == COVER_WATER || cover[cell] == COVER_SEA;
        bool is_end;
        if (!starts_on_water) {
          // Ground above the floor must drain lower, or lie in a deeper pond, which has its own cut.
          is_end = z < cut.floor ||
                   (z < max_bed_height && (max_float(lakes[basins[cell]].level, z) < level ||
                                           pond_floors[lakes[basins[cell]].merged_basin] < cut.floor));
        } else if (is_water) {
          is_end = z <= cut.floor + MAX_WATER_RISE && z >= cut.floor - MAX_WATER_FALL;
        } else {
          is_end = z < cut.floor && cover[get_ray_cell(shape, cut, u, v, step + 1)] != COVER_WATER;
        }
        if (is_end && crest > max_bed_height &&
            (cost < cut.cost || get_position_rank(tie_break, u, v) >
                                    get_position_rank(tie_break, cut.direction_x, cut.direction_y))) {
          cut = (BreachCut){cut.x, cut.y, cut.floor, cut.spill, cut.spills_at_edge, u, v, step, cost, crest};
        }
        if (is_end || is_water) break;
        cost += max_float(z - cut.floor, 0) * step_length;
        crest = max_float(crest, z);
      }
    }
  }
  cuts[i] = cut;
}

// An atomic minimum: other work-items may be lowering the same cell.
INLINE void lower_height_atomically(global float* height, float value) {
  volatile global int* bits = (volatile global int*)height;
  for (int expected = atomic_or(bits, 0), actual; as_float(expected) > value; expected = actual) {
    actual = atomic_cmpxchg(bits, expected, as_int(value));
    if (actual == expected) return;
  }
}

// `cells` must lie in the tile's interior.
kernel void lower_cut_cells(uint count, Shape shape, global const CutCell* cells, global float* height) {
  const size_t i = get_global_id(0);
  if (i < count)
    lower_height_atomically(height + get_cell_index(shape, cells[i].x, cells[i].y), cells[i].height);
}
