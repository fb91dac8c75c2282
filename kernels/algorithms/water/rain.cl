// The losses from rain by the curve number. Each grid parameter but `bed` and the result may be null.
#pragma once

#include "algorithms/water/continuity.cl"

// Returns the fraction that runs off of the `rain` that follows `earlier`, for the potential `retention`; all
// are in metres. It is the divided difference of the runoff curve, in a form without cancellation.
INLINE float get_runoff_fraction(float earlier, float rain, float retention) {
  const float surplus = earlier - 0.2f * retention;
  const float first = fmax(surplus, 0), last = fmax(surplus + rain, 0);
  const float fraction =
      (first * last + retention * (first + last)) / ((first + retention) * (last + retention));
  return retention == 0 ? 1 : last == 0 ? 0 : surplus < 0 ? fraction * (last / rain) : fraction;
}

INLINE float get_optional_value(global const float* grid, CellIndex cell, float default_value) {
  return grid ? grid[cell] : default_value;
}

// Computes the part of `pattern` that reaches the flow in an interval. `earlier_depth` plus `depth_before`
// times the pattern fell before the interval, and `depth` times the pattern falls in it.
kernel void compute_rain_excess(Shape shape, global const float* pattern, global const float* earlier_depth,
                                float retention, global const float* retention_pattern, float depth_before,
                                float depth, global const float* roof_runoff, global float* excess) {
  EACH_CELL (shape) {
    const float factor = get_optional_value(pattern, cell, 1);
    const float fraction =
        get_runoff_fraction(get_optional_value(earlier_depth, cell, 0) + depth_before * factor,
                            depth * factor, retention * get_optional_value(retention_pattern, cell, 1));
    excess[cell] = factor * fraction + get_optional_value(roof_runoff, cell, 0);
  }
}

// Sums the volume in each row that is lost of the `depth` times `pattern` that follows `earlier_depth`.
kernel void sum_row_rain_loss(Shape shape, global const Spacing* spacings, global const float* bed,
                              global const float* pattern, global const float* earlier_depth, float retention,
                              global const float* retention_pattern, float depth, global float* volumes) {
  const int y = get_global_id(0);
  if (y >= shape.row_count) return;
  float volume = 0;
  for (int x = 0; x < shape.column_count; ++x) {
    const CellIndex cell = get_cell_index(shape, x, y);
    const float rain = depth * get_optional_value(pattern, cell, 1);
    const float fraction = get_runoff_fraction(get_optional_value(earlier_depth, cell, 0), rain,
                                               retention * get_optional_value(retention_pattern, cell, 1));
    volume += isnan(bed[cell]) ? 0 : rain * (1 - fraction) * get_spacing(shape, spacings, x, y).area;
  }
  volumes[y] = volume;
}

kernel void sum_row_infiltration(Shape shape, global const Spacing* spacings, global const float* bed,
                                 global const float* infiltrated, global float* volumes) {
  const int y = get_global_id(0);
  if (y >= shape.row_count) return;
  float volume = 0;
  for (int x = 0; x < shape.column_count; ++x) {
    const CellIndex cell = get_cell_index(shape, x, y);
    volume += isnan(bed[cell]) ? 0 : infiltrated[cell] * get_spacing(shape, spacings, x, y).area;
  }
  volumes[y] = volume;
}
