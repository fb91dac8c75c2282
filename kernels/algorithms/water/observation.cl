// Measurements of overland flow. These kernels do not change the flow.
#pragma once

#include "algorithms/water/momentum.cl"

// The speed in m/s that the hazard rating adds, for the danger of still water (Defra report FD2321).
#define HAZARD_SPEED_OFFSET 0.5f

// Returns the discharge in m^2/s from the outflow faces, since only they carry the cell's own depth.
INLINE FloatVector get_unit_discharge(Faces q, Spacing spacing) {
  const FloatVector east = (MAX_OF(q.east, 0) + MIN_OF(q.west, 0)) * native_recip(spacing.dy);
  const FloatVector south = (MAX_OF(q.south, 0) + MIN_OF(q.north, 0)) * native_recip(spacing.dx);
  return native_sqrt(east * east + south * south);
}

// Updates the maxima of `speed`, `discharge` and `hazard`, and the `arrival` time, after update_depths. Each
// may be null. `cycle_start` is in seconds.
kernel void observe_flow(Shape shape, global const Spacing* spacings, StepFrame frame,
                         global const int* blocks, global const TickRange* steps, global const float* depth,
                         global const float* rise_rate, global const float* faces, float cycle_start,
                         float arrival_depth, global float* speed, global float* discharge,
                         global float* hazard, global float* arrival) {
  DECLARE_BLOCK(frame, blocks);
  const TickRange step = get_depth_step(frame, steps, block);
  // At the end of a cycle, this measures every block's last step.
  if (step.start != frame.tick && frame.tick != TICKS_PER_CYCLE) return;
  const float dt = (step.end - step.start) * frame.tick_seconds;
  EACH_BLOCK_VECTOR (shape, frame, block) {
    const FloatVector next = load(depth + cell), rate = load(rise_rate + cell), h = next - rate * dt;
    const FloatVector q =
        get_unit_discharge(load_discharges(shape, frame, faces, cell), get_spacing(shape, spacings, x, y));
    if (discharge) store(discharge + cell, MAX_OF(q, load(discharge + cell)));
    if (speed) store(speed + cell, MAX_OF(native_divide(q, MAX_OF(h, DRY_DEPTH)), load(speed + cell)));
    if (hazard) store(hazard + cell, MAX_OF(q + HAZARD_SPEED_OFFSET * h, load(hazard + cell)));
    if (arrival) {
      const FloatVector previous_arrival = load(arrival + cell);
      const FloatVector crossing =
          cycle_start + step.start * frame.tick_seconds + MAX_OF(native_divide(arrival_depth - h, rate), 0);
      store(arrival + cell,
            previous_arrival != previous_arrival && next >= arrival_depth ? crossing : previous_arrival);
    }
  }
}

// Returns the depth at `seconds` since the cycle's start, which must be within the cell's last step.
INLINE float interpolate_depth(Shape shape, StepFrame frame, global const TickRange* steps,
                               global const float* depth, global const float* rise_rate, int x, int y,
                               float seconds) {
  const CellIndex cell = get_cell_index(shape, x, y);
  const float end = get_depth_step(frame, steps, get_block_index(frame, x, y)).end * frame.tick_seconds;
  return MAX_OF(0, depth[cell] - rise_rate[cell] * (end - seconds));
}

kernel void interpolate_depths(Shape shape, StepFrame frame, global const TickRange* steps,
                               global const float* depth, global const float* rise_rate, float seconds,
                               global float* result) {
  EACH_CELL (shape) result[cell] = interpolate_depth(shape, frame, steps, depth, rise_rate, x, y, seconds);
}

kernel void interpolate_gauge_depths(Shape shape, global const Spacing* spacings, StepFrame frame,
                                     global const TickRange* steps, int count, global const int2* gauges,
                                     global const float* depth, global const float* rise_rate, float seconds,
                                     global float* result) {
  const int i = get_global_id(0);
  if (i < count)
    result[i] = interpolate_depth(shape, frame, steps, depth, rise_rate, gauges[i].x, gauges[i].y, seconds);
}
