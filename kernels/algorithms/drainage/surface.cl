// Kernels for lib/algorithms/drainage/surface.cpp and fill.cpp.
#pragma once
#include "algorithms/drainage/surface.h"
#include "common/neighbours.cl"
#include "execution/data_cells.cl"
#include "execution/marks.cl"

INLINE float sum_lanes(float8 values) {
  const float4 sums = values.lo + values.hi;
  return (sums.x + sums.z) + (sums.y + sums.w);
}

// Summarises each row, so that the host reads the DEM back only if it has nodata.
kernel void survey_rows(Shape shape, global const float* height, global RowSurvey* rows) {
  DECLARE_ROW(shape);
  global const float* row = height + get_cell_index(shape, 0, y);
  // Eight partial sums, in a fixed order on every device.
  uint8 counts = 0;
  float8 sums_x = 0, sums_z = 0, sums_xz = 0, minima = INFINITY;
  for (int x = 0; x < shape.column_count; x += 8) {
    const float8 heights = vload8(0, row + x);
    const int8 columns = x + (int8)(0, 1, 2, 3, 4, 5, 6, 7),
               has_data = (heights == heights) & (columns < shape.column_count);
    const float8 z = has_data ? heights : 0,
                 centred_x = has_data ? convert_float8(columns) - 0.5f * (shape.column_count - 1) : 0;
    counts += abs(has_data);  // A subtraction would compile to an extension that Oclgrind gets wrong.
    minima = has_data & (heights < minima) ? heights : minima;
    sums_x += centred_x;
    sums_z += z;
    sums_xz += centred_x * z;
  }
  const uint4 count = counts.lo + counts.hi;
  const float4 minimum = min(minima.lo, minima.hi);
  rows[y - shape.interior_rows.top] = (RowSurvey){
      count.x + count.y + count.z + count.w, sum_lanes(sums_x), sum_lanes(sums_z), sum_lanes(sums_xz),
      min_float(min_float(minimum.x, minimum.y), min_float(minimum.z, minimum.w))};
}

// Finds the flat cells of each row, so that the host looks for water only there.
kernel void survey_levels(Shape shape, global const float* height, global LevelSurvey* rows) {
  DECLARE_ROW(shape);
  global const float* row = height + get_cell_index(shape, 0, y);
  int first = shape.column_count, last = 0;
  for (int x = 0; x < shape.column_count; ++x) {
    const float level = row[x];
    int is_flat = !is_nan(level);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const float other = row[get_neighbour_index(shape, x, k)];
      is_flat &= !(other < level) & !(other > level);
    }
    const int low = is_flat ? x : shape.column_count, high = is_flat ? x + 1 : 0;
    first = low < first ? low : first;
    last = high > last ? high : last;
  }
  rows[y - shape.interior_rows.top] = (LevelSurvey){first, last};
}

// The range of heights among the cell and its eight neighbours at a distance of `lag`, without nodata.
INLINE float measure_ring_range(Shape shape, global const float* height, CellIndex cell, int lag) {
  float low = height[cell], high = low;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const float other = height[cell + lag * (get_step_y(k) * shape.pitch + get_step_x(k))];
    low = min_float(other, low);
    high = max_float(other, high);
  }
  return high - low;
}

// Marks the cells around which the relief does not grow with distance. That of terrain grows 3 to 4 times
// between the two lags, and that of noise passes this test in 9 cells of 10.
kernel void mark_trendless_cells(Shape shape, global const float* height, global uchar* is_trendless) {
  const int row = shape.interior_rows.top + get_group_id(1);
  if (row < TREND_FAR_LAG || row >= shape.row_count - TREND_FAR_LAG) {
    EACH_CELL (shape) {
      is_trendless[cell] = 0;
    }
    return;
  }
  // Near either end of a row, the ring reads padding or the adjacent row, and its result is discarded.
  EACH_DATA_CELL (shape, height, is_trendless[cell] = 0) {
    const float near_range = measure_ring_range(shape, height, cell, TREND_NEAR_LAG);
    const float far_range = measure_ring_range(shape, height, cell, TREND_FAR_LAG);
    is_trendless[cell] = (x >= TREND_FAR_LAG) & (x < shape.column_count - TREND_FAR_LAG) & (far_range > 0) &
                         (far_range <= 1.75f * near_range);
  }
}

// Lists the trendless cells that have at least six trendless neighbours, which terrain seldom gives by
// chance.
kernel void list_trendless_spans(Shape shape, global const uchar* is_trendless, global RowSpan* spans,
                                 uint capacity, global uint* span_count) {
  DECLARE_ROW(shape);
  global const uchar* row = is_trendless + get_cell_index(shape, 0, y);
  for (int x = 0, first = -1; x <= shape.column_count; ++x) {
    while (first < 0 && x + 8 <= shape.column_count && load_marks(row + x, 8) == 0) x += 8;
    int count = 0;
    if (row[x]) {
      for (int k = 0; k < 8; ++k) count += row[get_neighbour_index(shape, x, k)];
    }
    if ((count >= 6) == (first >= 0)) continue;
    if (first >= 0) {
      const uint slot = atomic_inc(span_count);
      if (slot < capacity) spans[slot] = (RowSpan){y, first, x};
    }
    first = first < 0 ? x : -1;
  }
}

kernel void invert_heights(Shape shape, global const float* height, global float* inverted) {
  EACH_CELL (shape) {
    inverted[cell] = -height[cell];
  }
}

// Sets `height` to NaN wherever `original` is NaN.
kernel void restore_nodata(Shape shape, global const float* original, global float* height) {
  EACH_CELL (shape) {
    const float value = height[cell];
    height[cell] = is_nan(original[cell]) ? NAN : value;
  }
}
