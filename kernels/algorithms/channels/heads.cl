// Weighs the evidence of a channel in each cell. "Channel heads" in docs/methods.md explains the method.
#pragma once
#include "algorithms/channels/heads.h"
#include "algorithms/drainage/descent.cl"
#include "execution/marks.cl"

// The height at an offset of (column_offset, row_offset) from `cell`, or NaN outside the grid.
INLINE float get_height_at_offset(Shape shape, global const float* height, CellIndex cell, int x, int y,
                                  int column_offset, int row_offset) {
  const int step = clamp(y + row_offset, -1, shape.row_count) - y;
  return (uint)(x + column_offset) < shape.column_count
             ? height[cell + ((long)step * shape.pitch + column_offset)]
             : NAN;
}

// The second difference along an offset. It is 0 where data are missing, so an edge does not bend a plane.
INLINE float get_second_difference(Shape shape, global const float* height, CellIndex cell, int x, int y,
                                   float cell_height, int column_offset, int row_offset) {
  const float sum =
      (get_height_at_offset(shape, height, cell, x, y, column_offset, row_offset) - cell_height) +
      (get_height_at_offset(shape, height, cell, x, y, -column_offset, -row_offset) - cell_height);
  return is_nan(sum) ? 0 : sum;
}

// Makes water nodata in `land_height`, so that a shoreline has no curvature. `evidence` starts at 0 on land,
// and is NaN on water.
kernel void mask_water_heights(Shape shape, global const float* height, global const uchar* cover,
                               global float* land_height, global float* evidence) {
  EACH_CELL (shape) {
    const bool is_water = (cover[cell] == COVER_WATER) | (cover[cell] == COVER_SEA);
    const float cell_height = height[cell];
    land_height[cell] = is_water ? NAN : cell_height;
    evidence[cell] = is_water ? NAN : 0;
  }
}

// The binomial filter (1 4 6 4 1) / 16, with its taps (column_offset, row_offset) cells apart.
kernel void smooth_heights(Shape shape, int column_offset, int row_offset, global const float* height,
                           global float* smoothed) {
  EACH_CELL (shape) {
    const float cell_height = height[cell];
    smoothed[cell] =
        cell_height +
        (4 * get_second_difference(shape, height, cell, x, y, cell_height, column_offset, row_offset) +
         get_second_difference(shape, height, cell, x, y, cell_height, 2 * column_offset, 2 * row_offset)) /
            16;
  }
}

// The first and second derivatives of height, with respect to ground metres.
typedef struct {
  float x, y, xx, yy, xy;
} Derivatives;

// Central differences between samples `step` cells apart.
INLINE Derivatives get_derivatives(Shape shape, Spacing spacing, global const float* height, CellIndex cell,
                                   int x, int y, int step) {
  const float cell_height = height[cell], dx = step * spacing.dx, dy = step * spacing.dy;
  const float rise_x = get_height_at_offset(shape, height, cell, x, y, step, 0) -
                       get_height_at_offset(shape, height, cell, x, y, -step, 0);
  const float rise_y = get_height_at_offset(shape, height, cell, x, y, 0, step) -
                       get_height_at_offset(shape, height, cell, x, y, 0, -step);
  return (Derivatives){is_nan(rise_x) ? 0 : rise_x / (2 * dx), is_nan(rise_y) ? 0 : rise_y / (2 * dy),
                       get_second_difference(shape, height, cell, x, y, cell_height, step, 0) / (dx * dx),
                       get_second_difference(shape, height, cell, x, y, cell_height, 0, step) / (dy * dy),
                       (get_second_difference(shape, height, cell, x, y, cell_height, step, step) -
                        get_second_difference(shape, height, cell, x, y, cell_height, step, -step)) /
                           (4 * dx * dy)};
}

// Measures the roughness at the position of each sample.
kernel void sample_roughness(uint count, Shape shape, global const Spacing* spacings,
                             global const float* height, global const uchar* cover, int step,
                             global RoughnessSample* samples) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const int x = samples[i].x, y = samples[i].y;
  const CellIndex cell = get_cell_index(shape, x, y);
  const Derivatives z = get_derivatives(shape, get_spacing(shape, spacings, x, y), height, cell, x, y, step);
  float cross_difference = 0;
  for (int k = 0; k < 8; ++k)
    cross_difference += (k & 1 ? 1 : -2) * (height[get_neighbour_index(shape, cell, k)] - height[cell]);
  const bool is_land = cover[cell] == COVER_LAND && !is_nan(cross_difference);
  samples[i] = (RoughnessSample){x, y, is_land ? z.xx + z.yy : NAN, is_land ? cross_difference : NAN};
}

// Raises `evidence` to the ratio of this scale's cross-valley curvature to the reference. That applies only
// near the valley's axis, where the slope across it vanishes (Steger 1998), which excludes the foot of a
// slope.
kernel void update_valley_evidence(Shape shape, global const Spacing* spacings, global const float* height,
                                   ValleyTest test, global const float* area, global float* evidence) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const Derivatives z = get_derivatives(shape, spacing, height, cell, x, y, test.step);
    // The curvature across the valley is the Hessian's greater eigenvalue.
    const float half_difference = (z.xx - z.yy) / 2,
                spread = sqrt(half_difference * half_difference + z.xy * z.xy);
    const float curvature = (z.xx + z.yy) / 2 + spread;
    // The square of the slope along the Hessian's greater eigenvector, times 2 spread.
    const float cross_slope_term = (spread + half_difference) * z.x * z.x +
                                   (spread - half_difference) * z.y * z.y + 2 * z.xy * z.x * z.y;
    const float max_cross_slope = curvature * test.half_width;
    const float steepness = (z.x * z.x + z.y * z.y) / (test.colluvial_slope * test.colluvial_slope);
    const float strength = curvature / (test.curvature * (1 + steepness * steepness)),
                previous = evidence[cell];
    const bool is_valley = (area[cell] >= test.min_area) & (curvature > test.min_curvature) &
                           (cross_slope_term <= 2 * spread * max_cross_slope * max_cross_slope);
    evidence[cell] = is_valley ? max_float(strength, previous) : previous;
  }
}

// The weight of each cell, from -1 to 1: tanh ln(evidence sqrt(area / reference_area)), adjusted as
// WeightParameters describes. It is 0 on water, and at most 0 outside a valley, so area alone continues a
// channel but starts none, unless it is a river's.
kernel void compute_channel_weights(Shape shape, global const float* evidence, global const float* area,
                                    WeightParameters parameters, global float* weights) {
  EACH_CELL (shape) {
    const float cell_evidence = evidence[cell], strength = max_float(cell_evidence, parameters.min_evidence);
    const float sharpness = strength * strength / (parameters.sharp_evidence * parameters.sharp_evidence);
    const float area_ratio =
        strength * strength * (1 + sharpness * sharpness) * area[cell] / parameters.reference_area;
    const float weight = is_nan(cell_evidence) | is_nan(area_ratio) ? 0 : 1 - 2 / (area_ratio + 1);
    // Sheet flow on a plane has about the same area in all neighbours, whereas a river has banks.
    bool has_converged = false;
#pragma unroll
    for (int k = 0; k < 8; k += 2) {
      const float neighbour_area = area[get_neighbour_index(shape, cell, k)];
      has_converged |= (neighbour_area > 0) & (10 * neighbour_area < area[cell]);
    }
    const bool is_river = has_converged & (area[cell] >= parameters.river_area) & !is_nan(cell_evidence);
    weights[cell] = is_river ? 1 : cell_evidence > 0 ? weight : min_float(weight, 0);
  }
}

INLINE bool is_channel_candidate(global const float* values, float threshold, global const uchar* directions,
                                 CellIndex cell) {
  return (values[cell] >= threshold) & (directions[cell] < SEA);
}

// Lists the cells, outside the sea and nodata, whose value is at least `threshold`.
kernel void list_channel_candidates(Shape shape, global const float* values, float threshold,
                                    global const uchar* directions, global CellIndex* cells, uint capacity,
                                    global uint* count) {
  DECLARE_ROW(shape);
  const CellIndex first = get_cell_index(shape, 0, y), last = first + shape.column_count;
  uint candidate_count = 0;
  INDEPENDENT
  for (CellIndex cell = first; cell < last; ++cell)
    candidate_count += is_channel_candidate(values, threshold, directions, cell);
  uint slot = atomic_add(count, candidate_count);
  if (candidate_count == 0 || slot + candidate_count > capacity) return;
  for (CellIndex cell = first; cell < last; cell += MATCH_COUNT) {
    DECLARE_MATCHES(candidates, i, last - cell,
                    is_channel_candidate(values, threshold, directions, cell + i));
    EACH_MATCH (i, candidates) cells[slot++] = get_origin_index(shape) + cell + i;
  }
}
