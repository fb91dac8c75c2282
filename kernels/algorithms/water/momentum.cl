// The flux scheme of overland flow: the shallow-water momentum equation on the faces of a staggered grid,
// with advection that conserves momentum (Stelling and Duinmeijer 2003).
#pragma once

#include "algorithms/water/blocks.cl"

// A face with less water than this, in metres, is dry. Sheet flow is about 2 mm deep.
#define DRY_DEPTH 1e-4f
// The weight of each neighbouring face, (1 - theta) / 2 in the terms of de Almeida et al. (2012).
#define SMOOTHING 0.04f
// The two faces of one axis may together take this fraction of a cell's content in a step.
#define MAX_AXIS_FRACTION 0.499f
// A flood wave is 5/3 as fast as its water. This larger ratio also keeps flow below MAX_AXIS_FRACTION.
#define KINEMATIC_RATIO 1.85f

// Loads a quantity that is `scale` everywhere, or `scale` times `pattern` if that is not null.
INLINE FloatVector load_scaled_field(float scale, global const float* pattern, CellIndex cell) {
  return pattern ? scale * load(pattern + cell) : (FloatVector)scale;
}

INLINE Faces load_discharges(Shape shape, StepFrame frame, global const float* faces, CellIndex cell) {
  global const float *east = faces + EAST_DISCHARGE * frame.plane_size + cell,
                     *south = faces + SOUTH_DISCHARGE * frame.plane_size + cell;
  return (Faces){load(east), load(east + 1), load(south), load(south + shape.pitch)};
}

INLINE float get_wavenumber(Spacing spacing) {
  return native_sqrt(native_recip(spacing.dx * spacing.dx) + native_recip(spacing.dy * spacing.dy));
}

// Returns the rate of flow `depth` metres deep that crosses `crossing_rate` cells in a second.
INLINE FloatVector get_flow_rate(FloatVector crossing_rate, FloatVector depth, float wavenumber) {
  return crossing_rate +
         MAX_OF(native_sqrt(GRAVITY * depth) * wavenumber, (KINEMATIC_RATIO - 1) * crossing_rate);
}

// Accurate to 2e-5 with multiplications alone: an estimate from the exponent's bits, refined by a series in
// its residual.
INLINE FloatVector inverse_cube_root(FloatVector value) {
  const FloatVector estimate =
      WIDE(as_float)(0x54a2fa8c - WIDE(convert_int)(WIDE(convert_float)(WIDE(as_int)(value)) * (1.0f / 3)));
  const FloatVector e = 1 - value * estimate * (estimate * estimate);
  return estimate + estimate * e * (1.0f / 3 + e * (2.0f / 9 + e * (14.0f / 81)));
}

// Solves implicit friction, u (1 + k sqrt(u^2 + p^2)) = b, for the speed u. `p` is the transverse velocity.
// Both the root for p = 0 and a Newton step from the `last` speed lie above the true root, and the step is
// exact in steady flow.
INLINE FloatVector solve_friction(FloatVector b, FloatVector k, FloatVector last, FloatVector p) {
  const FloatVector last2 = last * last, s2 = last2 + (p * p + 1e-20f), s = native_sqrt(s2);
  const FloatVector numerator = b * s + k * (last2 * last), denominator = s + k * (s2 + last2);
  const FloatVector divisor = 0.5f + native_sqrt(0.25f + k * b);
  const IntVector is_newton_lower = numerator * divisor < b * denominator;
  return native_divide(is_newton_lower ? numerator : b, is_newton_lower ? denominator : divisor);
}

// Returns the greatest speed at which a cell may drain through a face, in a step in which `max_speed` would
// drain MAX_AXIS_FRACTION of it. `own` and `opposite` are the last outward velocities of that face and of the
// opposite one, whose limits sum to `max_speed`. So no depth becomes negative, whatever the other faces do.
INLINE FloatVector get_drain_limit(FloatVector own, FloatVector opposite, float max_speed) {
  return MIN_OF(MAX_OF(0.5f * (max_speed + (MAX_OF(own, 0) - MAX_OF(opposite, 0))), 0), max_speed);
}

// The cell on one side of a face. Directions are those of the face: forward through it, and left to right
// along it.
typedef struct {
  FloatVector bed, depth, manning;
  FloatVector rise_rate;                    // m/s, in the last step.
  FloatVector far_discharge, far_velocity;  // Through the opposite face.
  FloatVector left_discharge, right_discharge;
  FloatVector cross_speed;  // The greater of the inward velocities through those two faces.
} Side;

// The parallel face to the left or the right of a face.
typedef struct {
  FloatVector velocity;
  FloatVector min_depth;  // Of its two cells; 0 beside nodata.
} Flank;

// A face's next flow before friction. Speeds are in m/s.
typedef struct {
  FloatVector velocity, last_speed, cross_velocity;
  FloatVector depth, manning;  // `depth` is at least DRY_DEPTH, and greater unless the face is dry.
  FloatVector max_speed, upstream_depth;
} TrialFlow;

typedef struct {
  FloatVector discharge, velocity;
  FloatVector unlimited_speed;  // It sets the next time step.
} FaceFlow;

// Applies gravity and advection to a face, from its `last_discharge` and last velocity `u`. `spacing.dx` is
// normal to the face, and `spacing.dy` along it.
INLINE TrialFlow accelerate_face(FloatVector last_discharge, FloatVector u, Side back, Side front, Flank left,
                                 Flank right, Spacing spacing, float dt) {
  const float per_length = native_recip(spacing.dx), per_dt = native_recip(dt);
  // Water that entered the volume between the two cell centres mixes its velocity with the face's. All these
  // discharges are doubled.
  const FloatVector back_inflow = MAX_OF(back.far_discharge + last_discharge, 0),
                    front_inflow = MAX_OF(-(front.far_discharge + last_discharge), 0),
                    left_inflow = MAX_OF(back.left_discharge + front.left_discharge, 0),
                    right_inflow = MAX_OF(-(back.right_discharge + front.right_discharge), 0);
  const FloatVector inflow = (back_inflow + front_inflow) + (left_inflow + right_inflow);
  // An oblique bank is a staircase of cells, whose shallow faces would brake the whole channel. So a face
  // lends its velocity only as far as it carries the discharge, or is as deep.
  const FloatVector per_depth = native_recip(MAX_OF(MIN_OF(back.depth, front.depth), DRY_DEPTH));
  const FloatVector from_back = MIN_OF(back_inflow, MAX_OF(2 * back.far_discharge, 0)),
                    from_front = MIN_OF(front_inflow, MAX_OF(-2 * front.far_discharge, 0)),
                    from_left = left_inflow * MIN_OF(left.min_depth * per_depth, 1),
                    from_right = right_inflow * MIN_OF(right.min_depth * per_depth, 1);
  // The other water has turned along the bank. It keeps its speed, but must not gain any, which would create
  // energy.
  const FloatVector turned = inflow - ((from_back + from_front) + (from_left + from_right)),
                    turned_speed = MAX_OF(MAX_OF(back.cross_speed, front.cross_speed), 0);
  const FloatVector turned_velocity =
      MIN_OF(MAX_OF(u, MIN_OF(-turned_speed, front.far_velocity)), MAX_OF(turned_speed, back.far_velocity));
  const FloatVector advection = from_back * (back.far_velocity - u) + from_front * (front.far_velocity - u) +
                                (from_left * (left.velocity - u) + from_right * (right.velocity - u)) +
                                turned * (turned_velocity - u);
  // In one dimension this is de Almeida's blend with the neighbouring faces. Written with the cells' rise, it
  // damps checkerboards as well but puts no drag on steady flow round a bend or from a source.
  const float area_rate = spacing.area * per_dt;
  const FloatVector smoothing = (2 * SMOOTHING * spacing.dx * area_rate) * (back.rise_rate - front.rise_rate);
  const FloatVector content = (back.depth + front.depth + DRY_DEPTH * DRY_DEPTH) * area_rate;
  // Bed and depth are differenced separately: their sum at 3000 m would lose 0.25 mm to rounding.
  const FloatVector step = back.bed - front.bed, drop = step + (back.depth - front.depth);
  const FloatVector trial =
      u + (GRAVITY * dt * per_length) * drop + native_divide(advection + smoothing, MAX_OF(inflow, content));

  const IntVector is_forward = trial > 0;
  const FloatVector upstream = is_forward ? back.depth : front.depth;
  const FloatVector back_over_sill = back.depth + MIN_OF(0, step),
                    front_over_sill = front.depth - MAX_OF(0, step);
  const FloatVector over_sill = is_forward ? back_over_sill : front_over_sill;
  // A step of the bed that is submerged from both sides is a slope, whose mean depth is greater.
  const FloatVector over_slope =
      MIN_OF(MIN_OF(back_over_sill, front_over_sill), 0.5f * (fabs(step) - fabs(drop)));
  const FloatVector depth = MAX_OF(over_sill + MAX_OF(over_slope, 0), DRY_DEPTH);
  // The transverse flow is the upstream cell's: with a mean of both cells, the friction of a channel's
  // discharge would block the sheet flow on its bank.
  const FloatVector cross =
      native_divide((0.5f * per_length) * (is_forward ? back.left_discharge + back.right_discharge
                                                      : front.left_discharge + front.right_discharge),
                    MAX_OF(upstream, DRY_DEPTH));
  const FloatVector max_speed =
      get_drain_limit(is_forward ? u : -u, is_forward ? -back.far_velocity : front.far_velocity,
                      MAX_AXIS_FRACTION * spacing.dx * per_dt);
  return (TrialFlow){trial,     fabs(u), cross, depth, is_forward ? back.manning : front.manning,
                     max_speed, upstream};
}

// Applies friction and the drain limit to a face that is `width` metres wide.
INLINE FaceFlow apply_friction(TrialFlow trial, float width, float dt) {
  const FloatVector root = inverse_cube_root(trial.depth), roughness = trial.manning * (root * root);
  const FloatVector unlimited_speed =
      trial.depth > DRY_DEPTH ? solve_friction(fabs(trial.velocity), GRAVITY * dt * roughness * roughness,
                                               trial.last_speed, trial.cross_velocity)
                              : 0;
  const FloatVector speed = MIN_OF(unlimited_speed, trial.max_speed),
                    discharge = MIN_OF(trial.max_speed * trial.upstream_depth, speed * trial.depth) * width;
  return (FaceFlow){copysign(discharge, trial.velocity), copysign(speed, trial.velocity), unlimited_speed};
}

INLINE Spacing transpose_spacing(Spacing spacing) { return (Spacing){spacing.dy, spacing.dx, spacing.area}; }

typedef struct {
  global const float *bed, *depth, *rise_rate, *manning_pattern, *faces;
  float manning;
} FlowGrids;

// The offsets in a buffer of faces for one axis, x or y.
typedef struct {
  CellIndex discharge, velocity, cross_discharge, cross_velocity;  // Of planes.
  CellIndex forward, rightward;                                    // Of adjacent cells.
} Axis;

INLINE Axis get_axis(Shape shape, StepFrame frame, bool is_y) {
  const CellIndex size = frame.plane_size;
  return is_y ? (Axis){SOUTH_DISCHARGE * size, SOUTH_VELOCITY * size, EAST_DISCHARGE * size,
                       EAST_VELOCITY * size,   shape.pitch,           1}
              : (Axis){EAST_DISCHARGE * size,
                       EAST_VELOCITY * size,
                       SOUTH_DISCHARGE * size,
                       SOUTH_VELOCITY * size,
                       1,
                       shape.pitch};
}

// Returns the cell that stores the face on `side` of `cell`: 0 to 3 for west, east, north and south. `axis`
// is that side's, and `side ^ 1` is the opposite side.
INLINE CellIndex get_side_face(Axis axis, CellIndex cell, int side) {
  return cell + (side & 1) * axis.forward;
}

// `far_face` is the index of the cell that stores the opposite face.
INLINE Side load_side(FlowGrids grids, Axis axis, CellIndex cell, CellIndex far_face) {
  return (Side){load(grids.bed + cell),
                load(grids.depth + cell),
                load_scaled_field(grids.manning, grids.manning_pattern, cell),
                load(grids.rise_rate + cell),
                load(grids.faces + axis.discharge + far_face),
                load(grids.faces + axis.velocity + far_face),
                load(grids.faces + axis.cross_discharge + cell),
                load(grids.faces + axis.cross_discharge + cell + axis.rightward),
                MAX_OF(load(grids.faces + axis.cross_velocity + cell),
                       -load(grids.faces + axis.cross_velocity + cell + axis.rightward))};
}

INLINE Flank load_flank(FlowGrids grids, Axis axis, CellIndex cell) {
  return (Flank){
      load(grids.faces + axis.velocity + cell),
      MIN_OF(MAX_OF(load(grids.depth + cell), 0), MAX_OF(load(grids.depth + cell - axis.forward), 0))};
}

INLINE TrialFlow accelerate_stored_face(FlowGrids grids, Axis axis, CellIndex cell, Spacing spacing,
                                        float dt) {
  return accelerate_face(load(grids.faces + axis.discharge + cell), load(grids.faces + axis.velocity + cell),
                         load_side(grids, axis, cell - axis.forward, cell - axis.forward),
                         load_side(grids, axis, cell, cell + axis.forward),
                         load_flank(grids, axis, cell - axis.rightward),
                         load_flank(grids, axis, cell + axis.rightward), spacing, dt);
}

INLINE void store_face(global float* next_faces, Axis axis, CellIndex cell, FaceFlow flow) {
  store(next_faces + axis.discharge + cell, flow.discharge);
  store(next_faces + axis.velocity + cell, flow.velocity);
}

// Computes `next_faces` in the blocks whose step starts. Bed and depth are NaN outside the data, so no face
// there is wet.
kernel void update_momentum(Shape shape, global const Spacing* restrict spacings, StepFrame frame,
                            global const int* restrict blocks, global const TickRange* restrict steps,
                            global const float* restrict bed, global const float* restrict depth,
                            global const float* restrict rise_rate, global const float* restrict faces,
                            float manning, global const float* restrict manning_pattern,
                            global float* restrict next_faces, global uint* rates) {
  DECLARE_BLOCK(frame, blocks);
  if (steps[block].start != frame.tick) return;
  const float dt = get_due_seconds(frame, steps[block]);
  const FlowGrids grids = {bed, depth, rise_rate, manning_pattern, faces, manning};
  const Axis x_axis = get_axis(shape, frame, false), y_axis = get_axis(shape, frame, true);
  FloatVector max_rate = 0;
  EACH_BLOCK_VECTOR (shape, frame, block) {
    if (!is_any_lane_set((load(depth + cell) > DRY_DEPTH) | (load(depth + cell - 1) > DRY_DEPTH) |
                         (load(depth + cell - shape.pitch) > DRY_DEPTH))) {
      for (int plane = 0; plane < FACE_PLANE_COUNT; ++plane)
        store(next_faces + plane * frame.plane_size + cell, 0);
      continue;
    }
    prefetch_ahead(frame, bed + cell, 1);
    prefetch_ahead(frame, depth + cell, 1);
    prefetch_ahead(frame, rise_rate + cell, 1);
    prefetch_ahead(frame, faces + cell, FACE_PLANE_COUNT);
    prefetch_ahead(frame, next_faces + cell, FACE_PLANE_COUNT);
    const Spacing spacing = get_spacing(shape, spacings, x, y);
    // A CPU overlaps the two faces' long chains of dependent instructions only if they are adjacent.
    const TrialFlow west_trial = accelerate_stored_face(grids, x_axis, cell, spacing, dt),
                    north_trial = accelerate_stored_face(grids, y_axis, cell, transpose_spacing(spacing), dt);
    const FaceFlow west = apply_friction(west_trial, spacing.dy, dt),
                   north = apply_friction(north_trial, spacing.dx, dt);
    store_face(next_faces, x_axis, cell, west);
    store_face(next_faces, y_axis, cell, north);
    const FloatVector crossing_rate =
        west.unlimited_speed * native_recip(spacing.dx) + north.unlimited_speed * native_recip(spacing.dy);
    max_rate = MAX_OF(
        get_flow_rate(crossing_rate, MAX_OF(west_trial.depth, north_trial.depth), get_wavenumber(spacing)),
        max_rate);
  }
#if DEVICE_IS_CPU
  rates[block] = max(rates[block], as_uint(get_max_lane(max_rate)));
#else
  raise_rate(rates + block, get_max_lane(max_rate));
#endif
}
