// A pyramid of inclined planes that lie on or above the surface. On a uniform slope a ray grazes the ground,
// so a maximum height never lets it skip a span, but a plane with the slope's gradient does.
//
// Each level from FIRST_PLANE_LEVEL has a square lattice of nodes. A node's plane bounds its lattice cell and
// a margin, which holds any span of that level whose midpoint is in the lattice cell.
#pragma once

#include "algorithms/rays/crossings.cl"

#if VECTOR_WIDTH == 16
#define LANE_INDICES ((FloatVector)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#else
#define LANE_INDICES 0.0f
#endif

// A node's lattice cell is 2^shift cells wide, which is half a span.
INLINE int get_node_shift(int level) { return FIRST_NODE_SHIFT + 2 * (level - FIRST_PLANE_LEVEL); }

// Returns the column or row at which a node's plane has its BoundingPlane::height.
INLINE int get_node_centre(int level, int node) { return (2 * node + 1) << (get_node_shift(level) - 1); }

// The levels are interleaved in an array that has the first level's shape.
INLINE long get_plane_index(ReliefLayout relief, int level, int column, int row) {
  const int column_count = ((relief.column_count - 1) >> FIRST_NODE_SHIFT) + 1;
  return ((long)row * column_count + column) * PLANE_LEVEL_COUNT + level - FIRST_PLANE_LEVEL;
}

// The cells [west, east] x [north, south].
typedef struct {
  int west, north, east, south;
} PlaneExtent;

// Returns a plane of height 0 with the mean gradient between 5 x 5 vertices. Any gradient gives a valid
// bound.
INLINE BoundingPlane estimate_gradient(ReliefLayout relief, global const float* surface, PlaneExtent extent) {
  const int step_x = (extent.east - extent.west) / 4, step_y = (extent.south - extent.north) / 4;
  float rise_x = 0, run_x = 0, rise_y = 0, run_y = 0;
  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column < 5; ++column) {
      const int x = extent.west + column * step_x, y = extent.north + row * step_y;
      const float height = surface[get_vertex_index(relief, x, y)];
      const float to_east = column < 4 ? surface[get_vertex_index(relief, x + step_x, y)] - height : NAN;
      const float to_south = row < 4 ? surface[get_vertex_index(relief, x, y + step_y)] - height : NAN;
      rise_x += to_east == to_east ? to_east : 0;
      run_x += to_east == to_east ? step_x : 0;
      rise_y += to_south == to_south ? to_south : 0;
      run_y += to_south == to_south ? step_y : 0;
    }
  }
  return (BoundingPlane){0, run_x > 0 ? rise_x / run_x : 0, run_y > 0 ? rise_y / run_y : 0};
}

// Returns the maximum height of the vertices in `extent` above `plane`, which is centred on `centre`.
INLINE float find_max_vertex_excess(ReliefLayout relief, global const float* surface, PlaneExtent extent,
                                    BoundingPlane plane, int2 centre) {
  FloatVector excess = -INFINITY;
  for (int y = extent.north; y <= extent.south; ++y) {
    for (int x = extent.west; x <= extent.east; x += VECTOR_WIDTH) {
      const FloatVector rise =
          plane.rise_per_column * (x - centre.x + LANE_INDICES) + plane.rise_per_row * (y - centre.y);
      const FloatVector vertex_excess = load(surface + get_vertex_index(relief, x, y)) - rise;
      excess = MAX_OF(vertex_excess, excess);
    }
  }
  float max_excess = -INFINITY;
  for (int lane = 0; lane < VECTOR_WIDTH; ++lane) max_excess = MAX_OF(((float*)&excess)[lane], max_excess);
  return max_excess;
}

// Like find_max_vertex_excess(), for the planes of `level`, each over its own lattice cell.
INLINE float find_max_plane_excess(ReliefLayout relief, global const BoundingPlane* planes, int level,
                                   PlaneExtent extent, BoundingPlane plane, int2 centre) {
  const int shift = get_node_shift(level);
  float max_excess = -INFINITY;
  for (int row = extent.north >> shift; row <= extent.south >> shift; ++row) {
    for (int column = extent.west >> shift; column <= extent.east >> shift; ++column) {
      const BoundingPlane child = planes[get_plane_index(relief, level, column, row)];
      const float rise = plane.rise_per_column * (get_node_centre(level, column) - centre.x) +
                         plane.rise_per_row * (get_node_centre(level, row) - centre.y);
      const float gradient_difference =
          fabs(child.rise_per_column - plane.rise_per_column) + fabs(child.rise_per_row - plane.rise_per_row);
      const float excess = child.height + (gradient_difference * (1 << (shift - 1)) - rise);
      max_excess = MAX_OF(excess, max_excess);
    }
  }
  return max_excess;
}

// Computes the first level from the surface, and any other level from the previous one.
kernel void build_plane_level(ReliefLayout relief, int level, global const float* surface,
                              global BoundingPlane* planes) {
  const int column = get_global_id(0), row = get_global_id(1), shift = get_node_shift(level);
  if (column << shift >= relief.column_count || row << shift >= relief.row_count) return;
  const int2 centre = (int2)(get_node_centre(level, column), get_node_centre(level, row));
  // Half a lattice cell and half a span; then the vertices beside a ray, and the width of a packet of rays.
  const int radius = 3 << (shift - 1), radius_x = radius + 16, radius_y = radius + 2;
  const PlaneExtent extent = {max(centre.x - radius_x, 0), max(centre.y - radius_y, 0),
                              min(centre.x + radius_x, relief.column_count) - 1,
                              min(centre.y + radius_y, relief.row_count - 1)};
  BoundingPlane plane = estimate_gradient(relief, surface, extent);
  const float excess = level == FIRST_PLANE_LEVEL
                           ? find_max_vertex_excess(relief, surface, extent, plane, centre)
                           : find_max_plane_excess(relief, planes, level - 1, extent, plane, centre);
  const float max_rise = (fabs(plane.rise_per_column) + fabs(plane.rise_per_row)) * radius_x;
  const float rounding_error = FLT_EPSILON * (2 * fabs(excess) + 4 * max_rise);
  plane.height = excess > -INFINITY ? excess + rounding_error : NAN;
  planes[get_plane_index(relief, level, column, row)] = plane;
}

// An upper bound of the ground under a span of rays, relative to their eyes: `rise + rise_per_step * step`.
typedef struct {
  FloatVector rise;  // NaN if the span has no data.
  float rise_per_step;
} GroundBound;

// Bounds the get_level_span(level) steps after `step`, for the rays from cell (x, y) eastward. The bound
// includes rounding errors, so skipping a span never changes a result.
INLINE GroundBound bound_ground_ahead(ReliefLayout relief, global const BoundingPlane* planes, int level,
                                      int x, int y, Octant octant, float slant, int step, FloatVector eye) {
  const int along = step + get_level_span(level) / 2;
  const int2 midpoint =
      (int2)(x + VECTOR_WIDTH / 2, y) + get_offset(octant, along, (int)(slant * along + 0.5f));
  const int column = clamp(midpoint.x, 0, relief.column_count - 1) >> get_node_shift(level),
            row = clamp(midpoint.y, 0, relief.row_count - 1) >> get_node_shift(level);
  const BoundingPlane plane = planes[get_plane_index(relief, level, column, row)];
  const FloatVector above_eye = plane.height - eye;
  // In cells. A crossing next to a vertex takes that vertex's height.
  const float position_error = VERTEX_TOLERANCE + 16 * FLT_EPSILON * (step + get_level_span(level));
  const float max_gradient = fabs(plane.rise_per_column) + fabs(plane.rise_per_row);
  return (GroundBound){above_eye +
                           plane.rise_per_column * (x - get_node_centre(level, column) + LANE_INDICES) +
                           plane.rise_per_row * (y - get_node_centre(level, row)) +
                           (max_gradient * position_error + 8 * FLT_EPSILON * fabs(above_eye)),
                       plane.rise_per_column * (octant.along_x + slant * octant.side_x) +
                           plane.rise_per_row * (octant.along_y + slant * octant.side_y)};
}
