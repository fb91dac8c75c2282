// The continuity update of overland flow, with rain and infiltration.
#pragma once

#include "algorithms/water/observation.cl"

// Flow is a front if its depth changes by a large fraction in a step. This factor gives its block's full rate
// to a change of about a fifth.
#define FRONT_SENSITIVITY 4.0f
// Changes of water much shallower than this, in metres, are no front. It excludes the onset of rain.
#define FRONT_DEPTH 1e-3f

// Returns the depth that the soil can take in a step, by Green-Ampt's dF/dt = K (1 + storage / F) with F at
// mid-step. `conducted` is K dt, and `storage` the suction head times the moisture deficit.
INLINE FloatVector get_infiltration_capacity(FloatVector conducted, FloatVector storage, FloatVector total) {
  const FloatVector b = total - 0.5f * conducted, c = 2 * conducted * (total + storage);
  const FloatVector root = native_sqrt(b * b + c);
  return storage > 0 ? (b > 0 ? native_divide(c, b + root) : root - b) : conducted;
}

// Applies `next_faces` in each block in which a face has changed, and copies them to `faces`. `rain` and
// `conductivity` are in m/s. `carry` holds the depth's rounding error, without which a deep pond would lose
// light rain, and the gains from point sources. `infiltrated` is null or a compensated sum in two planes.
kernel void update_depths(Shape shape, global const Spacing* restrict spacings, StepFrame frame,
                          global const int* restrict blocks, global const TickRange* restrict steps,
                          global const float* restrict next_faces, float rain,
                          global const float* restrict rain_pattern, float conductivity,
                          global const float* restrict conductivity_pattern, float storage,
                          global const float* restrict storage_pattern, global const uint* restrict rates,
                          global float* restrict faces, global float* restrict depth,
                          global float* restrict rise_rate, global float* restrict carry,
                          global float* restrict max_depth, global float* restrict infiltrated,
                          global uint* front_rates) {
  DECLARE_BLOCK(frame, blocks);
  const float dt = get_due_seconds(frame, get_depth_step(frame, steps, block));
  if (dt == 0) return;
  const bool has_new_faces = steps[block].start == frame.tick;
  FloatVector max_relative_rise = 0;
  EACH_BLOCK_VECTOR (shape, frame, block) {
    prefetch_ahead(frame, depth + cell, 1);
    prefetch_ahead(frame, rise_rate + cell, 1);
    prefetch_ahead(frame, carry + cell, 1);
    prefetch_ahead(frame, max_depth + cell, 1);
    prefetch_ahead(frame, next_faces + cell, FACE_PLANE_COUNT);
    prefetch_ahead(frame, faces + cell, FACE_PLANE_COUNT);
    const FloatVector h = load(depth + cell);
    FloatVector gain = get_level_change(load_discharges(shape, frame, next_faces, cell), dt,
                                        get_spacing(shape, spacings, x, y).area) +
                       (load_scaled_field(rain * dt, rain_pattern, cell) + load(carry + cell));
    if (infiltrated) {
      global float* const error = infiltrated + frame.plane_size + cell;
      const FloatVector total = load(infiltrated + cell);
      const FloatVector capacity =
          get_infiltration_capacity(load_scaled_field(conductivity * dt, conductivity_pattern, cell),
                                    load_scaled_field(storage, storage_pattern, cell), total);
      const FloatVector loss = h + gain > 0 ? MIN_OF(capacity, h + gain) : 0;
      const FloatVector increment = loss + load(error), next_total = total + increment;
      gain -= loss;
      store(infiltrated + cell, next_total);
      store(error, increment - (next_total - total));
    }
    // `carry` retains whatever would make the depth negative.
    const FloatVector next = MAX_OF(0, h + gain), rise = next - h;
    store(depth + cell, next);
    store(carry + cell, gain - rise);
    store(rise_rate + cell, rise * native_recip(dt));
    // Clang turns a maximum of floats into a masked store, which is slow on AMD's processors.
    if (is_any_lane_set(rise > 0))
      store(max_depth + cell, WIDE(as_float)(max(WIDE(as_int)(next), WIDE(as_int)(load(max_depth + cell)))));
    max_relative_rise = MAX_OF(native_divide(fabs(rise), 0.5f * (h + next) + FRONT_DEPTH), max_relative_rise);
    if (has_new_faces) {
      for (int plane = 0; plane < FACE_PLANE_COUNT; ++plane)
        store(faces + plane * frame.plane_size + cell, load(next_faces + plane * frame.plane_size + cell));
    }
  }
  const float front_rate =
      min(FRONT_SENSITIVITY * get_max_lane(max_relative_rise) / dt, as_float(rates[block]));
  if (front_rate > frame.min_rate) announce_front(frame, front_rates, block, front_rate);
}
