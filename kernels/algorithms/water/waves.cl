// The forward-backward linear shallow-water scheme (Roed 2012). Rest depth and height are NaN on land.
//
// Faces store their transport divided by the square root of their rest depth. Averaging that for the Coriolis
// term conserves energy over a rough bed, where averaging the transport itself is unstable.
#include "algorithms/water/continuity.cl"
#include "algorithms/water/wave_forcing.h"

// Wind stress fades out in water shallower than this many metres, where linear set-up has no bound.
#define FULL_WIND_DEPTH 1.0f

typedef struct {
  FloatVector rest_depth, height;
} Column;

typedef struct {
  FloatVector scaled;     // Transport divided by the square root of the rest depth, as stored.
  FloatVector transport;  // m^2/s
} Face;

INLINE Column load_column(global const float* rest_depth, global const float* height, CellIndex cell,
                          int side) {
  return (Column){load_shifted(rest_depth + cell, side), load_shifted(height + cell, side)};
}

// HAS_WIND_PATTERN is a compile-time constant, since a branch would keep a GPU from issuing a row's loads
// together.
INLINE FloatVector load_wind_factor(global const float* pattern, CellIndex cell, int side) {
  return HAS_WIND_PATTERN ? load_shifted(pattern + cell, side) : 1;
}

// Updates the face between two columns `length` metres apart. `coriolis` is the Coriolis acceleration, scaled
// like `last`.
INLINE Face update_momentum(FloatVector last, Column behind, Column ahead, float length, FloatVector coriolis,
                            FloatVector wind, WaveForcing forcing) {
  const FloatVector depth = 0.5f * (behind.rest_depth + ahead.rest_depth), root = native_sqrt(depth);
  const FloatVector stress = wind * MIN_OF(depth * (1 / FULL_WIND_DEPTH), 1);
  const FloatVector pressure = (GRAVITY * native_recip(length)) * depth * (ahead.height - behind.height);
  const FloatVector numerator =
      depth * (last + forcing.dt * coriolis) + forcing.dt * root * (stress - pressure);
  const FloatVector next = numerator * native_recip(depth + forcing.friction * forcing.dt);
  return (Face){depth > 0 ? next : 0, depth > 0 ? next * root : 0};
}

// Computes a full step in one pass over memory. A work-item iterates over ROWS_PER_ITEM rows. It updates the
// west and east faces of each cell, then the face to the row above, which depends on those, and then that
// row's height.
kernel void step_waves(Shape shape, global const Spacing* restrict spacings,
                       global const float* restrict coriolis, global const float* restrict rest_depth,
                       global const float* restrict height, global const float* restrict eastward,
                       global const float* restrict southward, WaveForcing forcing,
                       global const float* restrict wind_pattern, float dt,
                       global float* restrict next_height, global float* restrict next_eastward,
                       global float* restrict next_southward, global float* restrict max_level) {
  const int x = get_global_id(0) * VECTOR_WIDTH, top = get_global_id(1) * ROWS_PER_ITEM;
  if (x >= shape.column_count) return;
  const int pitch = shape.pitch, blocks = ((shape.column_count - 1) >> shape.spacing_shift) + 1;
  const CellIndex first = get_cell_index(shape, x, top);
  CellIndex cell = first - pitch;
  FloatVector north = load(southward + cell);
  FloatVector north_west = load_shifted(southward + cell, -1) + north,
              north_east = north + load_shifted(southward + cell, 1);
  Column above = {0, 0};
  Faces flow_above = {0, 0, 0, 0};
  FloatVector sides_above = 0;
  Spacing spacing_above = {1, 1, 1, 0};
  float f_above = 0;

#if DEVICE_IS_CPU
#pragma unroll
#else
#pragma unroll 1  // Unrolled, it needs so many registers that fewer work-items run at once.
#endif
  for (int row = -1; row <= ROWS_PER_ITEM; ++row, cell += pitch) {
    const int y = top + row;
    const long entry = (long)clamp(y, 0, shape.row_count - 1) * blocks + (x >> shape.spacing_shift);
    const Spacing spacing = spacings[entry];
    const float f = 0.25f * coriolis[entry];
    const FloatVector previous_max = load(max_level + (row > 0 ? cell - pitch : first));
    const FloatVector wind = load_wind_factor(wind_pattern, cell, 0);
    const Column here = load_column(rest_depth, height, cell, 0);
    const FloatVector south = load(southward + cell + pitch);
    const FloatVector south_west = load_shifted(southward + cell + pitch, -1) + south;
    const FloatVector south_east = south + load_shifted(southward + cell + pitch, 1);
    const Face west =
        update_momentum(load(eastward + cell), load_column(rest_depth, height, cell, -1), here, spacing.dx,
                        -f * (north_west + south_west), forcing.wind_east * wind, forcing);
    const Face east = update_momentum(
        load_shifted(eastward + cell, 1), here, load_column(rest_depth, height, cell, 1), spacing.dx,
        -f * (north_east + south_east), forcing.wind_east * load_wind_factor(wind_pattern, cell, 1), forcing);
    const FloatVector sides = west.scaled + east.scaled;
    Faces flow = {west.transport * spacing.dy, east.transport * spacing.dy, 0, 0};
    if (row >= 0) {
      const Face between =
          update_momentum(north, above, here, 0.5f * (spacing_above.dy + spacing.dy),
                          f_above * sides_above + f * sides, forcing.wind_south * wind, forcing);
      flow.north = flow_above.south = between.transport * (0.5f * (spacing_above.dx + spacing.dx));
      if (row < ROWS_PER_ITEM) {
        store(next_eastward + cell, west.scaled);
        store(next_southward + cell, between.scaled);
      }
    }
    if (row > 0) {
      store(next_height + cell - pitch, above.height + get_level_change(flow_above, dt, spacing_above.area));
      // This uses the old height, since radiate_at_edges may still correct the new one.
      if (is_any_lane_set(above.height > previous_max))
        store(max_level + cell - pitch, MAX_OF(above.height, previous_max));
    }
    above = here, flow_above = flow, sides_above = sides, spacing_above = spacing, f_above = f;
    north = south, north_west = south_west, north_east = south_east;
  }
}

// A radiation boundary: the transport through an open side is sqrt(g H) times the height at mid-step.
// `decay_rates` holds that celerity times the open sides' length, divided by the cell's area, in 1/s.
kernel void radiate_at_edges(int count, global const CellIndex* cells, global const float* decay_rates,
                             float dt, global const float* height, global float* next_height) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const float loss = 0.5f * decay_rates[i] * dt;
  next_height[cells[i]] = (next_height[cells[i]] - loss * height[cells[i]]) / (1 + loss);
}

kernel void hold_heights(int count, global const CellIndex* cells, float value, global float* height) {
  if (get_global_id(0) < count) height[cells[get_global_id(0)]] = value;
}

// Returns the level at a time within the last step; `fraction` is 0 at its start and 1 at its end.
INLINE float interpolate_level(global const float* before, global const float* after, CellIndex cell,
                               float fraction) {
  return (1 - fraction) * before[cell] + fraction * after[cell];
}

kernel void interpolate_levels(Shape shape, global const float* before, global const float* after,
                               float fraction, global float* level) {
  EACH_CELL (shape) level[cell] = interpolate_level(before, after, cell, fraction);
}

kernel void interpolate_gauge_levels(Shape shape, int count, global const int2* gauges,
                                     global const float* before, global const float* after, float fraction,
                                     global float* levels) {
  const int i = get_global_id(0);
  if (i < count)
    levels[i] = interpolate_level(before, after, get_cell_index(shape, gauges[i].x, gauges[i].y), fraction);
}
