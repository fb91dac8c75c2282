// Culverts pass the lesser of the discharges under inlet and outlet control, after FHWA's HDS-5 (2012).
#pragma once

#include "algorithms/water/momentum.cl"

// A culvert takes at most this fraction of the water at its upstream end in a step.
#define MAX_CULVERT_FRACTION 0.5f
// In a step, a head H changes the discharge by at most what moves this fraction of H at one end.
#define MAX_CULVERT_GAIN 0.1f
// HDS-5's factor Ku for SI units.
#define HDS5_UNIT_FACTOR 1.811f

INLINE float get_full_area(CulvertBarrels barrels) {
  return barrels.width * barrels.height * (barrels.is_circular ? M_PI_F / 4 : 1);
}

// Returns one barrel's discharge at a `headwater` depth, for a square edge in a headwall. The orifice is
// HDS-5's submerged equation. The weir is within 2 % of its unsubmerged equation, which is implicit.
INLINE float get_inlet_control(CulvertBarrels barrels, float headwater, float slope) {
  const float ratio = headwater / barrels.height, y = ratio + 0.5f * slope * fmin(2 * ratio, 1);
  const float low = fmin(y, barrels.is_circular ? 1.2f : 1.26f);
  const float weir = barrels.is_circular ? low * low * (0.635f - 0.239f * low) : 0.45f * low * sqrt(low);
  const float orifice = sqrt(fmax(barrels.is_circular ? (y - 0.67f) / 0.0398f : (y - 0.8f) / 0.04f, 0));
  return sqrt(barrels.height) * fmax(weir * barrels.width * barrels.height * sqrt(GRAVITY),
                                     y > low ? orifice * get_full_area(barrels) / HDS5_UNIT_FACTOR : 0);
}

// Returns one barrel's next discharge under outlet control, from the `last` one. Levels are relative to the
// outlet's invert. The water in the barrel has inertia, which is raised if the ends' area in m^2 is too small
// for the step; steady flow does not depend on it.
INLINE float get_outlet_control(CulvertBarrels barrels, float last, float headwater_level, float flow_depth,
                                float tailwater, float end_area, float dt) {
  const float d = fmin(flow_depth, barrels.height);
  float area = barrels.width * d, perimeter = barrels.width * (d < barrels.height ? 1 : 2) + 2 * d;
  float critical_depth = cbrt(last * last / (GRAVITY * barrels.width * barrels.width));
  if (barrels.is_circular) {
    const float angle = 2 * acos(1 - 2 * d / barrels.height);
    area = barrels.height * barrels.height / 8 * (angle - sin(angle));
    perimeter = barrels.height / 2 * angle;
    critical_depth = 1.01f * sqrt(last / sqrt(GRAVITY * barrels.height));
  }
  const float head = headwater_level - fmax(tailwater, 0.5f * (fmin(critical_depth, d) + d));
  if (!(head > 0 && area > 0)) return 0;
  const float radius = area / perimeter;
  const float loss =
      1 + barrels.entrance_loss +
      2 * GRAVITY * barrels.manning * barrels.manning * barrels.length / (radius * cbrt(radius));
  const float gain = fmin(GRAVITY * area * dt / barrels.length, MAX_CULVERT_GAIN * end_area / dt);
  const float b = last + gain * head;
  return b / (0.5f + sqrt(0.25f + gain * loss / (2 * GRAVITY * area * area) * b));
}

typedef struct {
  float water_depth;  // The level above the invert, weighted by depth; -infinity if the end is dry.
  float depth_sum, area;
  int end_tick;
} EndState;

INLINE EndState measure_end(Shape shape, global const Spacing* spacings, StepFrame frame,
                            global const TickRange* steps, global const int2* terminals,
                            global const float* bed, global const float* depth, CulvertEnd end) {
  EndState state = {0, 0, 0, 0};
  for (int i = end.first; i < end.last; ++i) {
    const int x = terminals[i].x, y = terminals[i].y;
    const CellIndex cell = get_cell_index(shape, x, y);
    state.water_depth += depth[cell] * ((bed[cell] - end.invert) + depth[cell]);
    state.depth_sum += depth[cell];
    state.area += get_spacing(shape, spacings, x, y).area;
    state.end_tick = max(state.end_tick, get_depth_step(frame, steps, get_block_index(frame, x, y)).end);
  }
  state.water_depth = state.depth_sum > 0 ? state.water_depth / state.depth_sum : -INFINITY;
  return state;
}

// Shares `discharge` among an end's cells in proportion to their depth plus `bias`.
INLINE void share_discharge(Shape shape, global const int2* terminals, global const float* depth,
                            CulvertEnd end, EndState state, float discharge, global float* discharges) {
  const float bias = discharge < 0 ? 0 : DRY_DEPTH;
  const float factor = discharge / (state.depth_sum + bias * (end.last - end.first));
  for (int i = end.first; i < end.last; ++i)
    discharges[i] = factor * (depth[get_cell_index(shape, terminals[i].x, terminals[i].y)] + bias);
}

// Sets the `discharges` of each culvert's terminals. They hold for the longest step among those cells, which
// the shorter steps divide exactly.
kernel void update_culverts(Shape shape, global const Spacing* spacings, StepFrame frame,
                            global const TickRange* steps, int count, global const CulvertLink* culverts,
                            global const int2* terminals, global const float* bed, global const float* depth,
                            global CulvertFlow* flows, global float* discharges) {
  const int i = get_global_id(0);
  if (i >= count || (frame.tick != 0 && flows[i].end_tick != frame.tick)) return;
  const CulvertLink link = culverts[i];
  const EndState inlet = measure_end(shape, spacings, frame, steps, terminals, bed, depth, link.inlet);
  const EndState outlet = measure_end(shape, spacings, frame, steps, terminals, bed, depth, link.outlet);
  CulvertFlow flow = flows[i];
  flow.end_tick = max(inlet.end_tick, outlet.end_tick);
  const float dt = (flow.end_tick - frame.tick) * frame.tick_seconds;

  const bool is_forward = inlet.water_depth + (link.inlet.invert - link.outlet.invert) > outlet.water_depth;
  const EndState upstream = is_forward ? inlet : outlet, downstream = is_forward ? outlet : inlet;
  const float sign = is_forward ? 1 : -1, drop = sign * (link.inlet.invert - link.outlet.invert);
  const float headwater = upstream.water_depth + fmin(drop, 0);  // Above the higher invert.
  float discharge = 0;
  if (headwater > DRY_DEPTH) {
    const CulvertBarrels barrels = link.barrels;
    const float slope = clamp(drop / barrels.length, 0.0f, 0.5f);
    const float outlet_control = get_outlet_control(
        barrels, fmax(sign * flow.discharge, 0) / barrels.count, upstream.water_depth + drop,
        fmax(headwater, downstream.water_depth + fmin(-drop, 0)), downstream.water_depth,
        fmin(inlet.area, outlet.area) / barrels.count, dt);
    const CulvertEnd end = is_forward ? link.inlet : link.outlet;
    const float content = upstream.area * fmin(upstream.depth_sum / (end.last - end.first), headwater);
    discharge =
        sign * fmin(barrels.count * fmin(get_inlet_control(barrels, headwater, slope), outlet_control),
                    MAX_CULVERT_FRACTION * content / dt);
    flow.max_headwater = fmax(flow.max_headwater, upstream.water_depth);
  }
  flow.discharge = discharge;
  flow.peak_discharge = maxmag(flow.peak_discharge, discharge);
  flows[i] = flow;
  share_discharge(shape, terminals, depth, link.inlet, inlet, -discharge, discharges);
  share_discharge(shape, terminals, depth, link.outlet, outlet, discharge, discharges);
}
