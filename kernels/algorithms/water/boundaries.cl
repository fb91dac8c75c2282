// Open edges and held levels. Each is updated with its cell's depth, between update_momentum and
// update_depths.
#pragma once

#include "algorithms/water/momentum.cl"

// Kahan summation: x is the sum, and y its rounding error.
INLINE float2 add_to_total(float2 total, float amount) {
  const float gain = amount + total.y, sum = total.x + gain;
  return (float2)(sum, gain - (sum - total.x));
}

// Computes the outflow through the faces at the data's edge, and adds its volume to `outflow_totals`.
kernel void compute_edge_outflows(Shape shape, global const Spacing* spacings, StepFrame frame,
                                  global const TickRange* steps, int count, global const OpenEdgeCell* edges,
                                  global const float* depth, float manning,
                                  global const float* manning_pattern, global float* faces,
                                  global float* next_faces, global float2* outflow_totals,
                                  global uint* rates) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const int x = edges[i].x, y = edges[i].y, block = get_block_index(frame, x, y);
  const float dt = get_due_seconds(frame, get_depth_step(frame, steps, block));
  if (dt == 0) return;
  const CellIndex cell = get_cell_index(shape, x, y);
  const Spacing cell_spacing = get_spacing(shape, spacings, x, y);
  const float h = depth[cell], n = manning_pattern ? manning * manning_pattern[cell] : manning;
  float outflow = 0, crossing_rate = 0;
  for (int k = 0; k < 4; ++k) {
    const float slope = edges[i].outward_slope[k];
    if (isnan(slope)) continue;
    const Axis axis = get_axis(shape, frame, k >= 2);
    const CellIndex face = get_side_face(axis, cell, k), opposite_face = get_side_face(axis, cell, k ^ 1);
    const float outward = k & 1 ? 1 : -1;
    const Spacing spacing = k >= 2 ? transpose_spacing(cell_spacing) : cell_spacing;
    const float u = outward * faces[axis.velocity + face],
                far_u = outward * faces[axis.velocity + opposite_face];
    const float far_discharge = outward * faces[axis.discharge + opposite_face];
    const float left = faces[axis.cross_discharge + cell],
                right = faces[axis.cross_discharge + cell + axis.rightward];
    float speed = 0, unlimited_speed = 0;
    if (h > DRY_DEPTH && slope > 0) {
      // The bed's slope is extrapolated at the same depth, so that steady flow leaves at its normal depth.
      const float discharge = outward * faces[axis.discharge + face];
      const Side inside = {0, h, n, 0, far_discharge, far_u, left, right};
      const Side outside = {-slope * spacing.dx, h, n, 0, discharge, u, left, right};
      const FaceFlow flow = apply_friction(
          accelerate_face(discharge, u, inside, outside, (Flank){u, h}, (Flank){u, h}, spacing, dt),
          spacing.dy, dt);
      speed = fmax(get_first_lane(flow.velocity), 0);
      unlimited_speed = get_first_lane(flow.unlimited_speed);
    } else if (h > DRY_DEPTH) {
      // Water that flows toward a free overfall draws down to critical depth there, unless it is already
      // faster. Water that flows along the edge, or is at rest, does not leave.
      const float q = fmax(far_discharge / spacing.dy, 0);
      const float p = 0.5f * (left + right) / spacing.dx;
      unlimited_speed = fmin((q + q * q * q / (q * q + p * p + 1e-30f)) / h, fmax(sqrt(GRAVITY * h), far_u));
      speed = fmin(unlimited_speed,
                   get_first_lane(get_drain_limit(u, -far_u, MAX_AXIS_FRACTION * spacing.dx / dt)));
    }
    // The block that stores this face may have no data, so nothing else would copy it.
    faces[axis.discharge + face] = next_faces[axis.discharge + face] = outward * speed * h * spacing.dy;
    faces[axis.velocity + face] = next_faces[axis.velocity + face] = outward * speed;
    outflow += speed * h * spacing.dy;
    crossing_rate += unlimited_speed / spacing.dx;
  }
  if (outflow == 0) return;
  outflow_totals[i] = add_to_total(outflow_totals[i], outflow * dt);
  raise_rate(rates + block, get_first_lane(get_flow_rate(crossing_rate, h, get_wavenumber(cell_spacing))));
}

// Adds to `carry` what brings each held cell to its level at the end of its step, and adds the volume that
// enters the grid there to `inflow_totals`.
kernel void hold_levels(Shape shape, global const Spacing* spacings, StepFrame frame,
                        global const TickRange* steps, int count, global const HeldCell* cells,
                        global const LevelRamp* levels, global const float* bed, global const float* depth,
                        global float* next_faces, global float* carry, global float2* inflow_totals,
                        global uint* rates) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const HeldCell held = cells[i];
  const int block = get_block_index(frame, held.x, held.y);
  const TickRange step = get_depth_step(frame, steps, block);
  const float dt = get_due_seconds(frame, step);
  if (dt == 0) return;
  const CellIndex cell = get_cell_index(shape, held.x, held.y);
  const Spacing spacing = get_spacing(shape, spacings, held.x, held.y);
  const LevelRamp level = levels[held.level_index];
  const float target =
      fmax((level.base - bed[cell]) + (level.offset + level.rise_rate * (step.end * frame.tick_seconds)), 0);
  // Held water is a reservoir at rest. Flow through it would carry the added water at no cost in energy.
  float flows[4];
  for (int side = 0; side < 4; ++side) {
    const Axis axis = get_axis(shape, frame, side >= 2);
    const bool is_between_held_cells = held.held_sides >> side & 1;
    if (is_between_held_cells && !(side & 1))
      next_faces[axis.discharge + cell] = next_faces[axis.velocity + cell] = 0;
    flows[side] = is_between_held_cells ? 0 : next_faces[axis.discharge + get_side_face(axis, cell, side)];
  }
  const Faces discharges = {flows[0], flows[1], flows[2], flows[3]};
  const float gain = (target - depth[cell]) - get_first_lane(get_level_change(discharges, dt, spacing.area));
  inflow_totals[i] = add_to_total(inflow_totals[i], (gain - carry[cell]) * spacing.area);
  carry[cell] = gain;
  raise_rate(rates + block, get_first_lane(get_flow_rate(0, target, get_wavenumber(spacing))));
}
