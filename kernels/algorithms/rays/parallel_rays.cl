// Traces a ray in one direction from every cell. All rays start at a vertex, so they cross edges at the same
// offsets and distances: they share one list of samples, and neighbouring rays read neighbouring heights.
#pragma once

#include "algorithms/rays/bounding_planes.cl"

// Returns the height that the surface would store for a cone of unit slope around the eye, at `offset` from
// the eye.
INLINE float get_cone_height(ReliefLayout relief, int offset) {
  const int half_rows = (int)round((float)offset / relief.pitch);
  const float x = offset - half_rows * relief.pitch, y = half_rows >> 1;
  if (half_rows % 2 == 0) return length((float2)(x, y));
  return 0.5f * min(length((float2)(x, y)) + length((float2)(x + 1, y + 1)),
                    length((float2)(x + 1, y)) + length((float2)(x, y + 1)));
}

kernel void build_segments(ReliefLayout relief, RayGeometry geometry, global RaySegment* segments) {
  const int first = get_global_id(0) * STEPS_PER_SEGMENT;
  if (first > geometry.last_step) return;
  global RaySegment* segment = segments + get_global_id(0);
  const Strides strides = get_strides(relief, geometry.octant);
  const int first_side = (int)(geometry.slant * first);
  int count = 0;
  for (int step = first; step < first + STEPS_PER_SEGMENT; ++step) {
    const int side = (int)(geometry.slant * step);
    const int vertex = (step - first) * strides.along + (side - first_side) * strides.side;
    for (int index = step == 0; index < CROSSINGS_PER_STRIP; ++index) {
      EdgeCrossing crossing;
      if (!find_crossing(index, strides, geometry.slant, geometry.slant * step - side, &crossing)) continue;
      const float steps = step + crossing.depth, distance = steps * geometry.step_length;
      if (distance > geometry.max_distance) continue;
      RaySample sample = {vertex + crossing.from, vertex + crossing.to,          crossing.weight,
                          1 / distance,           geometry.curvature * distance, 0};
      if (first == 0) {
        sample.cone_excess =
            mix(get_cone_height(relief, sample.from), get_cone_height(relief, sample.to), sample.weight) -
            steps * sqrt(1 + geometry.slant * geometry.slant);
      }
      segment->samples[count++] = sample;
    }
  }
  segment->origin = (long)first * strides.along + (long)first_side * strides.side;
  segment->count = count;
}

// VECTOR_WIDTH rays, from cell (x, y) eastward.
typedef struct {
  ReliefLayout relief;
  RayGeometry geometry;
  global const RaySegment* segments;
  global const float* max_height_pyramid;
  global const BoundingPlane* planes;
  global const float* vertex;
  int x, y;
  // For each ray, the first step of the segment that holds its horizon. trace_horizon() reads those of the
  // row above, or -1 if there is none, and replaces them.
  IntVector* horizon_steps;
} RayPacket;

INLINE FloatVector get_neighbour_height(const RayPacket* packet, int dx, int dy) {
  return load(packet->vertex + dx + 2 * dy * packet->relief.pitch);
}

// Returns the height difference per cell by a central difference, or a one-sided one next to nodata.
INLINE FloatVector get_rise_toward(const RayPacket* packet, int dx, int dy) {
  const FloatVector here = get_neighbour_height(packet, 0, 0);
  const FloatVector ahead = get_neighbour_height(packet, dx, dy) - here,
                    behind = here - get_neighbour_height(packet, -dx, -dy);
  return ahead == ahead ? (behind == behind ? 0.5f * (ahead + behind) : ahead)
                        : (behind == behind ? behind : 0);
}

INLINE FloatVector get_ground_slope(const RayPacket* packet, float columns_per_metre, float rows_per_metre) {
  return get_rise_toward(packet, 1, 0) * columns_per_metre + get_rise_toward(packet, 0, 1) * rows_per_metre;
}

// Planar facets turn a round pit into a pyramid whose faces are up to 8 % too steep. Returns the rise per
// cell of the steepest cone that curves no more than the eight neighbours do, or 0 outside a pit.
INLINE FloatVector get_pit_steepness(const RayPacket* packet) {
  FloatVector steepness = INFINITY;
#pragma unroll
  for (int quarter = 0, dx = 1, dy = 0; quarter < 4; ++quarter) {
    const FloatVector edge = get_neighbour_height(packet, dx, dy),
                      corner = get_neighbour_height(packet, dx - dy, dy + dx);
    const FloatVector at_edge =
        (corner - edge + (get_neighbour_height(packet, dx + dy, dy - dx) - edge)) * (1 / (2 * M_SQRT2_F - 2));
    const FloatVector at_corner =
        (edge - corner + (get_neighbour_height(packet, -dy, dx) - get_neighbour_height(packet, 0, 0))) *
        (1 / (2 - M_SQRT2_F));
    steepness = at_edge > 0 && at_corner > 0 ? MIN_OF(MIN_OF(at_edge, at_corner), steepness) : 0;
    const int turned = -dy;
    dy = dx;
    dx = turned;
  }
  return steepness;
}

INLINE FloatVector get_sample_rise(global const float* origin, global const RaySample* sample,
                                   FloatVector eye) {
  const FloatVector from = load(origin + sample->from);
  return (from - eye) + sample->weight * (load(origin + sample->to) - from);
}

// Returns the maximum slope to the first segment's samples. If they are all nodata, the ground's own slope is
// extrapolated.
INLINE FloatVector find_near_horizon(const RayPacket* packet, FloatVector eye) {
  const FloatVector pit = get_pit_steepness(packet);
  FloatVector best = -INFINITY;
  for (int i = 0; i < packet->segments->count; ++i) {
    global const RaySample* sample = packet->segments->samples + i;
    const FloatVector slope = (get_sample_rise(packet->vertex, sample, eye) - pit * sample->cone_excess) *
                                  sample->inverse_distance -
                              sample->dip;
    best = MAX_OF(slope, best);
  }
  if (!is_any_lane_set(best == -INFINITY)) return best;
  return best == -INFINITY
             ? get_ground_slope(packet, packet->geometry.columns_ahead, packet->geometry.rows_ahead)
             : best;
}

// Returns the maximum of `best` and the slopes to the first `max_sample_count` samples of the segment that
// starts at `step`.
INLINE FloatVector trace_segment(const RayPacket* packet, int step, int max_sample_count, FloatVector eye,
                                 FloatVector best) {
  global const RaySegment* segment = packet->segments + step / STEPS_PER_SEGMENT;
  global const float* origin = packet->vertex + segment->origin;
  const int count = min(segment->count, max_sample_count);
  for (int i = 0; i < count; ++i) {
    const FloatVector slope =
        get_sample_rise(origin, segment->samples + i, eye) * segment->samples[i].inverse_distance -
        segment->samples[i].dip;
    best = MAX_OF(slope, best);
  }
  return best;
}

// Like trace_segment() for all samples, and records the rays whose horizon the segment raises.
INLINE FloatVector raise_horizon(const RayPacket* packet, int step, FloatVector eye, FloatVector best) {
  const FloatVector raised = trace_segment(packet, step, INT_MAX, eye, -INFINITY);
  *packet->horizon_steps = raised >= best ? step : *packet->horizon_steps;
  return MAX_OF(raised, best);
}

INLINE int find_max_lane(IntVector values) {
  int max_value = INT_MIN;
  for (int lane = 0; lane < VECTOR_WIDTH; ++lane) max_value = max(((int*)&values)[lane], max_value);
  return max_value;
}

// Returns whether ground of height `top` could block any of the rays between the steps `from` and `to`.
INLINE bool may_block(const RayPacket* packet, FloatVector top, int from, int to, FloatVector eye,
                      FloatVector best) {
  const float near = from * packet->geometry.step_length, far = to * packet->geometry.step_length;
  const FloatVector ray = MIN_OF(best * near, best * far) + packet->geometry.curvature * near * near;
  return is_any_lane_set(top - eye > ray);
}

// Returns whether the ground under a span's bounding plane could block any of the rays from step `from` on.
INLINE bool may_plane_block(const RayPacket* packet, int level, int step, int from, FloatVector eye,
                            FloatVector best) {
  const GroundBound ground = bound_ground_ahead(packet->relief, packet->planes, level, packet->x, packet->y,
                                                packet->geometry.octant, packet->geometry.slant, step, eye);
  const int to = step + get_level_span(level);
  const float near = from * packet->geometry.step_length, far = to * packet->geometry.step_length;
  // The curved ray lies above its tangent at `near`, and two lines need comparing only at their ends.
  const float dip = packet->geometry.curvature * near;
  return is_any_lane_set(ground.rise + ground.rise_per_step * from > best * near + dip * near ||
                         ground.rise + ground.rise_per_step * to > best * far + dip * (2 * far - near));
}

INLINE bool may_span_block(const RayPacket* packet, int level, int step, FloatVector eye, FloatVector best) {
  const long index = get_pyramid_index_ahead(packet->relief, level, packet->x, packet->y,
                                             packet->geometry.octant, packet->geometry.slant, step);
  const int from = max(step, STEPS_PER_SEGMENT);
  return may_block(packet, load(packet->max_height_pyramid + index), from, step + get_level_span(level), eye,
                   best) &&
         (level < FIRST_PLANE_LEVEL || may_plane_block(packet, level, step, from, eye, best));
}

// Returns the last step at which any of the rays is over the raster.
INLINE int find_last_step(const RayPacket* packet) {
  const Octant octant = packet->geometry.octant;
  const int x = packet->x + (octant.along_x + octant.side_x < 0 ? VECTOR_WIDTH - 1 : 0);
  const int ahead = count_cells_toward(packet->relief, x, packet->y, octant.along_x, octant.along_y);
  const float cells_to_side =
      count_cells_toward(packet->relief, x, packet->y, octant.side_x, octant.side_y) + 0.5f;
  return (int)MIN_OF(cells_to_side / packet->geometry.slant, (float)min(ahead, packet->geometry.last_step));
}

// Returns the tangent of the horizon's elevation, but at least `min_slope`. With `first_hit`, a ray stops
// once its horizon exceeds `min_slope`, and its result is infinite.
INLINE FloatVector trace_horizon(const RayPacket* packet, FloatVector min_slope, bool first_hit) {
  const FloatVector eye = get_neighbour_height(packet, 0, 0);
  if (!is_any_lane_set(eye == eye)) return min_slope;
  const int last = find_last_step(packet);
  const FloatVector near = find_near_horizon(packet, eye);
  FloatVector best = near > min_slope ? (first_hit ? INFINITY : near) : min_slope;

  // Raising `best` early lets the pyramid skip most rising slopes. The horizon is likely to lie where it did
  // for the row above. Without that row, a sparse pass over distant samples finds some of it.
  const IntVector likely_steps = first_hit ? 0 : *packet->horizon_steps;
  *packet->horizon_steps = 0;
  IntVector remaining_steps = likely_steps <= last ? likely_steps : 0;
  for (int step; (step = find_max_lane(remaining_steps)) > 0;
       remaining_steps = remaining_steps == step ? 0 : remaining_steps)
    best = raise_horizon(packet, step, eye, best);
  const bool is_first_row = is_any_lane_set(likely_steps < 0);
  for (int segment = 1; is_first_row && segment * STEPS_PER_SEGMENT <= last; segment += 1 + segment / 4) {
    best = trace_segment(packet, segment * STEPS_PER_SEGMENT, 1, eye, best);
  }

  // These are nested loops and not a stack, so that a GPU's work-items reconverge after each span.
#define EACH_BLOCKING_SPAN(level, step, from, to)                               \
  for (int step = (from); step <= min(to, last); step += get_level_span(level)) \
    if (may_span_block(packet, level, step, eye, best))
  for (int far = 0; far <= last; far += get_level_span(3)) {
    if (!may_block(packet, packet->relief.max_height, max(far, STEPS_PER_SEGMENT), last + 1, eye, best))
      break;
    if (!may_span_block(packet, 3, far, eye, best)) continue;
    EACH_BLOCKING_SPAN(2, wide, far, far + get_level_span(3) - 1)
    EACH_BLOCKING_SPAN(1, narrow, wide, wide + get_level_span(2) - 1)
    EACH_BLOCKING_SPAN(0, step, max(narrow, STEPS_PER_SEGMENT), narrow + get_level_span(1) - 1) {
      if (is_any_lane_set(likely_steps == step)) continue;
      best = raise_horizon(packet, step, eye, best);
      if (first_hit) best = best > min_slope ? INFINITY : best;
    }
  }
#undef EACH_BLOCKING_SPAN
  return best;
}
