// Derivatives of height at a chosen scale, from weighted least-squares fits along each axis in turn. Inside
// the data they are those of the surface smoothed by a Gaussian. Beside nodata the fits use the cells that
// remain, so a quadratic surface is still exact.
#pragma once
#include "algorithms/fields/derivatives.h"
#include "common/vectors.cl"
#include "execution/strips.cl"

#if VECTOR_WIDTH == 16
#define COLUMN_OFFSETS ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#else
#define COLUMN_OFFSETS 0
#endif

// Like EACH_CELL, for the vectors of the strip.
#define EACH_VECTOR(shape)                                       \
  for (int x = get_strip_start(shape) + LOCAL_ID * VECTOR_WIDTH, \
           y = shape.interior_rows.top + get_group_id(1);        \
       x < get_strip_end(shape); x += LOCAL_SIZE * VECTOR_WIDTH)

// The cells from (x, y) eastward, with NaN outside the grid.
INLINE FloatVector load_cells(Shape shape, global const float* grid, int x, int y) {
  if (x <= -VECTOR_WIDTH || x >= shape.column_count || y < 0 || y >= shape.row_count) return NAN;
  const IntVector columns = x + COLUMN_OFFSETS;
  return (columns >= 0) & (columns < shape.column_count) ? load(grid + get_cell_index(shape, x, y)) : NAN;
}

// Stores the lanes that lie in the strip.
INLINE void store_cells(Shape shape, global float* grid, int x, int y, FloatVector values) {
  global float* address = grid + get_cell_index(shape, x, y);
#if VECTOR_WIDTH == 16
  if (x + VECTOR_WIDTH > get_strip_end(shape)) {
    float lanes[VECTOR_WIDTH];
    vstore16(values, 0, lanes);
    for (int i = 0; x + i < get_strip_end(shape); ++i) address[i] = lanes[i];
    return;
  }
#endif
  store(address, values);
}

INLINE FloatVector replace_nan(FloatVector value, FloatVector replacement) {
  return value == value ? value : replacement;
}

// The weights along one axis: `ratio` to the power k * k at an offset of k cells.
typedef struct {
  int step_x, step_y, radius;
  float cell_size, ratio;
  bool is_minimal;
} AxisWindow;

// The narrowest window is (1 2 1) / 4, which gives Horn's (1981) slope. It is a Gaussian of 0.85 cells.
INLINE AxisWindow make_axis_window(Smoothing smoothing, Spacing spacing, int axis) {
  const float cell_size = axis ? spacing.dy : spacing.dx, deviation = smoothing.length / cell_size;
  if (deviation <= 0.85f) return (AxisWindow){!axis, axis, 2, cell_size, 0.5f, true};
  const int radius = fmin(ceil(GAUSSIAN_EXTENT * deviation), (float)smoothing.max_radius);
  return (AxisWindow){!axis, axis, radius, cell_size, exp(-0.5f / (deviation * deviation)), false};
}

// Weighted sums over the cells of a window that have data: of k^n in `offset[n]`, and of k^n times the value
// in `value[n]`.
typedef struct {
  FloatVector offset[5], value[3];
} Moments;

// In the next three functions, `is_complete` skips the tests for cells without data.

INLINE FloatVector load_window_cells(Shape shape, global const float* grid, int x, int y, bool is_complete) {
  return is_complete ? load(grid + get_cell_index(shape, x, y)) : load_cells(shape, grid, x, y);
}

// `values` where `cells` have data, and 0 elsewhere.
INLINE FloatVector keep_with_data(FloatVector values, FloatVector cells, bool is_complete) {
  return is_complete ? values : cells == cells ? values : 0;
}

// `reference` is subtracted from each value, which preserves the precision of small differences in height.
INLINE Moments sum_window(Shape shape, global const float* grid, int x, int y, AxisWindow window,
                          FloatVector reference, bool is_complete) {
  const FloatVector centre = load_window_cells(shape, grid, x, y, is_complete) - reference, zero = 0;
  Moments sums = {{keep_with_data(1, centre, is_complete), zero, zero, zero, zero},
                  {keep_with_data(centre, centre, is_complete), zero, zero}};
  FloatVector weight = 1;
  float factor = window.ratio;
  for (int k = 1; k <= window.radius; ++k) {
    weight *= factor;
    factor *= window.ratio * window.ratio;
    const int dx = k * window.step_x, dy = k * window.step_y;
    const FloatVector after = load_window_cells(shape, grid, x + dx, y + dy, is_complete) - reference,
                      before = load_window_cells(shape, grid, x - dx, y - dy, is_complete) - reference;
    const FloatVector after_weight = keep_with_data(weight, after, is_complete),
                      before_weight = keep_with_data(weight, before, is_complete);
    const FloatVector after_term = weight * keep_with_data(after, after, is_complete),
                      before_term = weight * keep_with_data(before, before, is_complete);
    const float offset = k, square = offset * offset;
    sums.offset[0] += after_weight + before_weight;
    sums.offset[2] += (after_weight + before_weight) * square;
    sums.offset[4] += (after_weight + before_weight) * (square * square);
    if (!is_complete) {
      sums.offset[1] += (after_weight - before_weight) * offset;
      sums.offset[3] += (after_weight - before_weight) * (square * offset);
    }
    sums.value[0] += after_term + before_term;
    sums.value[1] += (after_term - before_term) * offset;
    sums.value[2] += (after_term + before_term) * square;
    // The narrowest window takes the cells at offset 2 only in place of a missing neighbour.
    if (window.is_minimal) {
      weight = after_weight == before_weight ? zero : weight;
      if (is_complete || !is_any_lane_set(weight != 0)) break;
    }
  }

  return sums;
}

// Most windows have data throughout, and are summed faster, to the same bits. A cell without data makes that
// sum NaN.
INLINE Moments sum_moments(Shape shape, global const float* grid, int x, int y, AxisWindow window,
                           FloatVector reference) {
  const int radius_x = window.radius * window.step_x, radius_y = window.radius * window.step_y;
  if (x >= radius_x && x + VECTOR_WIDTH + radius_x <= shape.column_count && y >= radius_y &&
      y + radius_y < shape.row_count && !is_nan(grid[get_cell_index(shape, x, y)])) {
    const Moments sums = sum_window(shape, grid, x, y, window, reference, true);
    if (!is_any_lane_set(sums.value[0] != sums.value[0])) return sums;
  }
  return sum_window(shape, grid, x, y, window, reference, false);
}

// The least-squares line and parabola through a window, at its centre and per metre. A term that the cells
// with data do not determine is NaN.
typedef struct {
  FloatVector mean, line_value, line_slope, slope, second_derivative;
} AxisFit;

INLINE AxisFit fit_axis(Shape shape, global const float* grid, int x, int y, AxisWindow window,
                        FloatVector reference) {
  // Below this relative size, a determinant may be rounding error alone.
  const float tolerance = 1e-3f;
  const Moments sums = sum_moments(shape, grid, x, y, window, reference);
  const FloatVector scale = 1 / sums.offset[0], mean = sums.value[0] * scale;
  const FloatVector mean_offset = sums.offset[1] * scale, mean_square = sums.offset[2] * scale;
  const FloatVector offset_variance = mean_square - mean_offset * mean_offset,
                    covariance = sums.offset[3] * scale - mean_offset * mean_square,
                    square_variance = sums.offset[4] * scale - mean_square * mean_square;
  const FloatVector offset_term = sums.value[1] * scale - mean_offset * mean,
                    square_term = sums.value[2] * scale - mean_square * mean;
  const FloatVector determinant = offset_variance * square_variance - covariance * covariance;
  const FloatVector line_slope =
      offset_variance > tolerance * mean_square ? offset_term / offset_variance : NAN;
  const FloatVector quadratic = determinant > tolerance * offset_variance * square_variance
                                    ? (offset_variance * square_term - covariance * offset_term) / determinant
                                    : NAN;
  const FloatVector slope = line_slope - replace_nan(quadratic * covariance / offset_variance, 0);
  return (AxisFit){mean, mean - replace_nan(line_slope * mean_offset, 0), line_slope / window.cell_size,
                   slope / window.cell_size, 2 * quadratic / (window.cell_size * window.cell_size)};
}

// The first and second derivatives along `axis`, not yet smoothed across it.
kernel void differentiate_along_axis(Shape shape, global const Spacing* spacings, Smoothing smoothing,
                                     int axis, global const float* height, global float* first,
                                     global float* second) {
  const AxisWindow window = make_axis_window(smoothing, get_strip_spacing(shape, spacings), axis);
  EACH_VECTOR(shape) {
    const AxisFit fit = fit_axis(shape, height, x, y, window, load_cells(shape, height, x, y));
    store_cells(shape, first, x, y, fit.slope);
    store_cells(shape, second, x, y, fit.second_derivative);
  }
}

// Derivatives along perpendicular axes on the ground, of which x follows the row.
typedef struct {
  FloatVector x, y, xx, xy, yy;
} GroundDerivatives;

#define AXIS_DERIVATIVE_PARAMETERS                                                        \
  global const float *first_x, global const float *second_x, global const float *first_y, \
      global const float *second_y

// Smooths the results of differentiate_along_axis across their axes. An undetermined derivative is 0.
INLINE GroundDerivatives get_ground_derivatives(Shape shape, float skew, AxisWindow row, AxisWindow column,
                                                int x, int y, AXIS_DERIVATIVE_PARAMETERS) {
  const AxisFit fit_x = fit_axis(shape, first_x, x, y, column, 0),
                fit_y = fit_axis(shape, first_y, x, y, row, 0);
  const FloatVector z_x = replace_nan(fit_x.line_value, 0), z_y = replace_nan(fit_y.line_value, 0);
  const FloatVector z_xx = replace_nan(fit_axis(shape, second_x, x, y, column, 0).mean, 0),
                    z_yy = replace_nan(fit_axis(shape, second_y, x, y, row, 0).mean, 0);
  const FloatVector z_xy = replace_nan(
      (replace_nan(fit_x.line_slope, fit_y.line_slope) + replace_nan(fit_y.line_slope, fit_x.line_slope)) / 2,
      0);
  const float sine = sqrt(1 - skew * skew);
  return (GroundDerivatives){z_x, (z_y - skew * z_x) / sine, z_xx, (z_xy - skew * z_xx) / sine,
                             (z_yy - 2 * skew * z_xy + skew * skew * z_xx) / (sine * sine)};
}

INLINE FloatVector mask_like(FloatVector values, FloatVector source) {
  return source == source ? values : NAN;
}

kernel void compute_slope(Shape shape, global const Spacing* spacings, Smoothing smoothing,
                          global const float* height, AXIS_DERIVATIVE_PARAMETERS, global float* slope) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  const AxisWindow row = make_axis_window(smoothing, spacing, 0),
                   column = make_axis_window(smoothing, spacing, 1);
  EACH_VECTOR(shape) {
    const GroundDerivatives z =
        get_ground_derivatives(shape, spacing.skew, row, column, x, y, first_x, second_x, first_y, second_y);
    store_cells(shape, slope, x, y, mask_like(sqrt(z.x * z.x + z.y * z.y), load_cells(shape, height, x, y)));
  }
}

// Positive where the surface is convex. Level ground has no profile or contour, and those curvatures are 0.
INLINE FloatVector get_curvature(GroundDerivatives z, int kind) {
  if (kind == CURVATURE_LAPLACIAN) return 0 - (z.xx + z.yy);
  const FloatVector slope_square = z.x * z.x + z.y * z.y, secant_square = 1 + slope_square;
  const FloatVector secant_cube = secant_square * sqrt(secant_square);
  // The second derivatives along and across the slope, times `slope_square`.
  const FloatVector along = z.xx * z.x * z.x + 2 * z.xy * z.x * z.y + z.yy * z.y * z.y,
                    across = z.xx * z.y * z.y - 2 * z.xy * z.x * z.y + z.yy * z.x * z.x;
  if (kind == CURVATURE_MEAN) return 0 - (z.xx + z.yy + across) / (2 * secant_cube);
  const FloatVector curvature = kind == CURVATURE_PROFILE ? along / secant_cube : across / sqrt(slope_square);
  // A slope below 1e-6 is rounding error.
  return slope_square > 1e-12f ? 0 - curvature / slope_square : 0;
}

kernel void compute_curvature(Shape shape, global const Spacing* spacings, Smoothing smoothing,
                              global const float* height, AXIS_DERIVATIVE_PARAMETERS, int kind,
                              global float* curvature) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  const AxisWindow row = make_axis_window(smoothing, spacing, 0),
                   column = make_axis_window(smoothing, spacing, 1);
  EACH_VECTOR(shape) {
    const GroundDerivatives z =
        get_ground_derivatives(shape, spacing.skew, row, column, x, y, first_x, second_x, first_y, second_y);
    store_cells(shape, curvature, x, y, mask_like(get_curvature(z, kind), load_cells(shape, height, x, y)));
  }
}

// The first pass of a weighted mean: the sums along the row of the weighted values, and of their weights.
kernel void sum_along_rows(Shape shape, global const Spacing* spacings, Smoothing smoothing,
                           global const float* values, global float* value_sums, global float* weight_sums) {
  const AxisWindow row = make_axis_window(smoothing, get_strip_spacing(shape, spacings), 0);
  EACH_VECTOR(shape) {
    const Moments sums = sum_moments(shape, values, x, y, row, 0);
    store_cells(shape, value_sums, x, y, sums.value[0]);
    store_cells(shape, weight_sums, x, y, sums.offset[0]);
  }
}

kernel void average_along_columns(Shape shape, global const Spacing* spacings, Smoothing smoothing,
                                  global const float* values, global const float* value_sums,
                                  global const float* weight_sums, global float* means) {
  const AxisWindow column = make_axis_window(smoothing, get_strip_spacing(shape, spacings), 1);
  EACH_VECTOR(shape) {
    const FloatVector mean = sum_moments(shape, value_sums, x, y, column, 0).value[0] /
                             sum_moments(shape, weight_sums, x, y, column, 0).value[0];
    store_cells(shape, means, x, y, mask_like(mean, load_cells(shape, values, x, y)));
  }
}
