// Counts the observers that see each cell.
//
// The ground around an observer is divided into wedges at most one cell wide, and each is swept outward. A
// wedge stores lower and upper bounds on the horizon across its width, and the strips that may form it. The
// bounds decide most cells; for the others, the cell's own line of sight is intersected with those strips. So
// the result equals that of one exact ray to every cell.
//
// Slopes are in metres per step from the eye, after the ground has been lowered for curvature.
#include "algorithms/rays/crossings.cl"
#include "algorithms/rays/viewshed_parameters.h"
#include "execution/strips.cl"

#define CREST_CAPACITY 16

// Sideways positions have 32 bits of fraction, so that each cell is in exactly one wedge.
#define FIXED_ONE (1L << 32)

typedef struct {
  long vertex, low_slant, high_slant;
  Octant octant;
  Strides strides;
  int x, y, step, end;
  float eye, curvature;
  float hidden_below, visible_above;
  // A ring buffer of the latest strips that face away from the eye, with the maximum slope to each.
  int crest_count, crest_step[CREST_CAPACITY];
  float crest_slope[CREST_CAPACITY];
  // The range of steps, and the maximum slope, of evicted strips that may still form the horizon.
  int evicted_first, evicted_last;
  float evicted_slope;
} Particle;

typedef struct {
  ReliefLayout relief;
  Shape shape;
  ViewshedParameters parameters;
  global const float* surface;
  global const float* max_height_pyramid;
  global const Spacing* spacings;
  global const Observer* observers;
  global int* count;
} Scene;

INLINE float fixed_to_float(long fixed) { return fixed * (1.0f / FIXED_ONE); }

INLINE float get_slope(const Particle* wedge, float rise, float steps) {
  return rise / steps - wedge->curvature * steps;
}

INLINE global const float* get_vertex(const Scene* scene, const Particle* wedge, int step, int side) {
  return scene->surface + wedge->vertex + (long)step * wedge->strides.along +
         (long)side * wedge->strides.side;
}

// Returns the maximum slope to a strip along one ray, and sets `entry` to the slope where the ray enters it.
INLINE float cross_strip(const Scene* scene, const Particle* wedge, int step, float slant, float* entry) {
  const int side = (int)(slant * step);
  global const float* vertex = get_vertex(scene, wedge, step, side);
  float best = -INFINITY;
#pragma unroll
  for (int index = 0; index < CROSSINGS_PER_STRIP; ++index) {
    EdgeCrossing crossing;
    if (!find_crossing(index, wedge->strides, slant, slant * step - side, &crossing)) continue;
    const float from = vertex[crossing.from];
    const float rise = (from - wedge->eye) + crossing.weight * (vertex[crossing.to] - from);
    const float slope = get_slope(wedge, rise, step + crossing.depth);
    if (index == 0) *entry = slope;
    best = MAX_OF(slope, best);
  }
  return best;
}

// Returns whether the eye is above the plane of every facet that a strip's quads could be split into. If so,
// the strip hides nothing that the ground behind it does not. Sets `top` to the strip's maximum height.
INLINE bool faces_eye(const Scene* scene, const Particle* wedge, int step, int first, int last, float* top) {
  global const float* vertex = get_vertex(scene, wedge, step, first);
  const float lowest_eye = wedge->eye - wedge->curvature * (step + 1) * (step + 1);
  float near = vertex[0], far = vertex[wedge->strides.along];
  bool faces = true;
  *top = MAX_OF(near, MAX_OF(far, -INFINITY));
  for (int side = first; side <= last; ++side) {
    vertex += wedge->strides.side;
    const float next_near = vertex[0], next_far = vertex[wedge->strides.along];
    const float twist = (next_far - next_near) - (far - near);
    faces &= (lowest_eye - near) + (far - near) * step + (next_near - near) * side +
                 MIN_OF(0, twist) * (step + side + 1) >
             0;
    *top = MAX_OF(next_near, MAX_OF(next_far, *top));
    near = next_near;
    far = next_far;
  }
  return faces;
}

// Returns whether ground of height up to `top`, between the steps `from` and `to`, is below the wedge's
// horizon.
INLINE bool is_below_horizon(const Particle* wedge, float top, int from, int to) {
  const float ray = MIN_OF(wedge->hidden_below * from, wedge->hidden_below * to);
  return top - wedge->eye < ray + wedge->curvature * from * from;
}

// Updates the horizon's bounds with a strip. The slope to it has its extremes on the wedge's sides or at a
// vertex between them.
INLINE void record_crest(const Scene* scene, Particle* wedge, int step) {
  float low_entry, high_entry;
  const float low = cross_strip(scene, wedge, step, fixed_to_float(wedge->low_slant), &low_entry);
  const float high = cross_strip(scene, wedge, step, fixed_to_float(wedge->high_slant), &high_entry);
  float max_slope = MAX_OF(low, high);
  float min_slope = low_entry == low_entry ? MIN_OF(low_entry, high_entry) : NAN;
  for (int at = max(step, 1); at <= step + 1; ++at) {
    const int side = (wedge->low_slant * at >> 32) + 1;
    if (side * FIXED_ONE >= wedge->high_slant * at) continue;
    const float slope = get_slope(wedge, *get_vertex(scene, wedge, at, side) - wedge->eye, at);
    max_slope = MAX_OF(slope, max_slope);
    if (at == step) min_slope = slope == slope ? MIN_OF(slope, min_slope) : NAN;
  }
  if (max_slope <= wedge->hidden_below) return;
  if (step > 0) wedge->hidden_below = MAX_OF(min_slope, wedge->hidden_below);
  wedge->visible_above = MAX_OF(max_slope, wedge->visible_above);

  const int slot = wedge->crest_count++ % CREST_CAPACITY;
  if (wedge->crest_count > CREST_CAPACITY && wedge->crest_slope[slot] > wedge->hidden_below) {
    if (wedge->evicted_slope <= wedge->hidden_below) wedge->evicted_first = wedge->crest_step[slot];
    wedge->evicted_last = wedge->crest_step[slot];
    wedge->evicted_slope = MAX_OF(wedge->crest_slope[slot], wedge->evicted_slope);
  }
  wedge->crest_step[slot] = step;
  wedge->crest_slope[slot] = max_slope;
}

INLINE bool is_visible(const Scene* scene, const Particle* wedge, int step, int side) {
  const float rise = *get_vertex(scene, wedge, step, side) - wedge->eye + scene->parameters.target_height;
  // A tolerance of a few rounding errors counts a line of sight that grazes the ground as clear.
  const float exact = get_slope(wedge, rise, step), slope = exact + 2 * FLT_EPSILON * fabs(exact);
  if (!(slope >= wedge->hidden_below)) return false;
  if (slope >= wedge->visible_above) return true;
  const float slant = (float)side / step;
  float entry;
  for (int i = wedge->crest_count - 1; i >= max(wedge->crest_count - CREST_CAPACITY, 0); --i) {
    if (wedge->crest_slope[i % CREST_CAPACITY] <= slope) continue;
    if (cross_strip(scene, wedge, wedge->crest_step[i % CREST_CAPACITY], slant, &entry) > slope) return false;
  }
  for (int strip = wedge->evicted_last; wedge->evicted_slope > slope && strip >= wedge->evicted_first;
       --strip) {
    if (cross_strip(scene, wedge, strip, slant, &entry) > slope) return false;
  }
  return true;
}

// Where the cell size varies, the size at the line's midpoint is used.
INLINE bool is_in_range(const Scene* scene, const Particle* wedge, int2 offset) {
  if (scene->parameters.max_distance == INFINITY) return true;
  const Spacing spacing =
      get_spacing(scene->shape, scene->spacings, wedge->x + offset.x / 2, wedge->y + offset.y / 2);
  return get_ground_distance(spacing, offset.x, offset.y) <= scene->parameters.max_distance;
}

INLINE bool start_particle(Scene* scene, ulong seed, Particle* wedge) {
  const ReliefLayout relief = scene->relief;
  const ulong octant_index = seed / scene->parameters.max_step_count;
  const int index = seed - octant_index * scene->parameters.max_step_count;
  const Observer observer = scene->observers[octant_index / 8];
  const int east = octant_index & 1 ? -1 : 1, south = octant_index & 2 ? -1 : 1;
  const Octant octant = octant_index & 4 ? (Octant){0, south, east, 0} : (Octant){east, 0, 0, south};
  if (octant_index % 8 == 0 && index == 0)
    atomic_inc(scene->count + get_cell_index(scene->shape, observer.x, observer.y));

  const int wedge_count =
      min(count_cells_toward(relief, observer.x, observer.y, octant.along_x, octant.along_y),
          scene->parameters.max_step_count);
  if (index >= wedge_count) return false;
  wedge->low_slant = index * FIXED_ONE / wedge_count;
  wedge->high_slant = (index + 1) * FIXED_ONE / wedge_count;
  const float slant = fixed_to_float((wedge->low_slant + wedge->high_slant) / 2);
  const float cells_to_side =
      count_cells_toward(relief, observer.x, observer.y, octant.side_x, octant.side_y) + 0.5f;
  wedge->end = (int)MIN_OF(cells_to_side / fixed_to_float(wedge->low_slant), (float)wedge_count);

  const Spacing spacing = get_spacing(scene->shape, scene->spacings, observer.x, observer.y);
  const float step_length = get_ground_distance(spacing, octant.along_x + slant * octant.side_x,
                                                octant.along_y + slant * octant.side_y);
  wedge->curvature = scene->parameters.curvature * step_length * step_length;
  wedge->vertex = get_vertex_index(relief, observer.x, observer.y);
  wedge->eye = scene->surface[wedge->vertex] + scene->parameters.eye_height;
  wedge->octant = octant;
  wedge->strides = get_strides(relief, octant);
  wedge->x = observer.x;
  wedge->y = observer.y;
  wedge->step = wedge->crest_count = wedge->evicted_first = wedge->evicted_last = 0;
  wedge->hidden_below = wedge->visible_above = wedge->evicted_slope = -INFINITY;
  return true;
}

// Skips the longest span that is entirely hidden, or otherwise sweeps one span of level 0.
INLINE bool step_particle(Scene* scene, Particle* wedge) {
  const int start = wedge->step;
  const Octant octant = wedge->octant;
  const float slant = fixed_to_float((wedge->low_slant + wedge->high_slant) / 2);
#pragma unroll
  for (int level = PYRAMID_LEVEL_COUNT - 1; level >= 0; --level) {
    if (start % get_level_span(max(level - 1, 0)) != 0) continue;
    const float top = scene->max_height_pyramid[get_pyramid_index_ahead(scene->relief, level, wedge->x,
                                                                        wedge->y, octant, slant, start)];
    if (is_below_horizon(wedge, top + scene->parameters.target_height, start,
                         start + get_level_span(level))) {
      wedge->step += get_level_span(level);
      return wedge->step < wedge->end;
    }
  }

  // A wedge owns the cells on its anticlockwise side, which in a mirrored octant is the high one.
  const bool mirrored = octant.along_x * octant.side_y < octant.along_y * octant.side_x;
  const long round_up = mirrored ? FIXED_ONE : FIXED_ONE - 1;
  wedge->step = min(start + get_level_span(0), wedge->end);
  for (int step = start; step < wedge->step; ++step) {
    const long low = wedge->low_slant * (step + 1), high = wedge->high_slant * (step + 1);
    float top;
    if (!faces_eye(scene, wedge, step, (low - wedge->low_slant) >> 32, (high - 1) >> 32, &top) &&
        !is_below_horizon(wedge, top, step, step + 1)) {
      record_crest(scene, wedge, step);
    }
    for (int side = (low + round_up) >> 32; side < (high + round_up) >> 32; ++side) {
      if (!is_visible(scene, wedge, step + 1, side)) continue;
      const int2 offset = get_offset(octant, step + 1, side);
      if (!is_in_range(scene, wedge, offset)) continue;
      atomic_inc(scene->count + get_cell_index(scene->shape, wedge->x + offset.x, wedge->y + offset.y));
    }
  }
  return wedge->step < wedge->end;
}

INLINE void finish_particle(Scene* scene, Particle* wedge) {}

#include "execution/queue.cl"

kernel void initialize_counts(Shape shape, global const float* height, global int* count) {
  EACH_CELL (shape) count[cell] = height[cell] == height[cell] ? 0 : INT_MIN;
}

kernel void sweep_wedges(QUEUE_PARAMETERS, ReliefLayout relief, global const float* surface,
                         global const float* max_height_pyramid, Shape shape, global const Spacing* spacings,
                         ViewshedParameters parameters, global const Observer* observers, global int* count) {
  Scene scene = {relief, shape, parameters, surface, max_height_pyramid, spacings, observers, count};
  run_worker(QUEUE_ARGUMENTS, &scene);
}
