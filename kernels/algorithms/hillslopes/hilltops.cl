// Separates hilltops from the divides on valley floors and planar slopes. docs/hillslopes.md has the method.
#pragma once
#include "algorithms/drainage/surface.h"
#include "algorithms/hillslopes/hilltops.h"
#include "common/neighbours.cl"
#include "execution/strips.cl"

// NaN outside the grid.
INLINE float read_height(Shape shape, global const float* level, int x, int y) {
  const bool is_inside = x >= 0 && x < shape.column_count && y >= 0 && y < shape.row_count;
  return is_inside ? level[get_cell_index(shape, x, y)] : NAN;
}

// The shape of the ground inside a ring. All are NaN if no diameter has data at both ends.
typedef struct {
  float slope;
  float convexity;      // Minus the Laplacian, per metre.
  float max_convexity;  // Minus the second derivative along the most convex diameter.
} RingShape;

// cos(k pi / 8). A table keeps the ring exactly symmetric.
constant float ring_cosines[12] = {1,         0.92388f,  0.70711f, 0.38268f,  0,         -0.38268f,
                                   -0.70711f, -0.92388f, -1,       -0.92388f, -0.70711f, -0.38268f};

// Takes differences along eight diameters of a ring of `radius` metres.
INLINE RingShape measure_ring(Shape shape, Spacing spacing, global const float* level, int x, int y,
                              float radius) {
  const float column_radius = clamp_float(radius / spacing.dx, 2, MAX_RING_RADIUS),
              row_radius = clamp_float(radius / spacing.dy, 2, MAX_RING_RADIUS);
  const float centre = level[get_cell_index(shape, x, y)];
  float count = 0, convexity = 0, max_convexity = -INFINITY, slope_x = 0, slope_y = 0;
  for (int k = 0; k < 8; ++k) {
    const int i = rint(column_radius * ring_cosines[k]), j = rint(row_radius * ring_cosines[k + 4]);
    const float after = read_height(shape, level, x + i, y + j) - centre,
                before = read_height(shape, level, x - i, y - j) - centre;
    if (is_nan(after + before)) continue;
    const float distance = get_ground_distance(spacing, i, j), scale = 1 / (distance * distance);
    count += 1;
    convexity -= (after + before) * scale;
    max_convexity = max_float(-(after + before) * scale, max_convexity);
    slope_x += (after - before) * scale * (i * spacing.dx);
    slope_y += (after - before) * scale * (j * spacing.dy);
  }
  if (count == 0) return (RingShape){NAN, NAN, NAN};
  return (RingShape){sqrt(slope_x * slope_x + slope_y * slope_y) / count, 2 * convexity / count,
                     max_convexity};
}

// Whether a channel, water or a sink lies within `radius` metres.
INLINE bool is_near_drainage(Shape shape, Spacing spacing, global const float* level,
                             global const float* distances, int x, int y, float radius) {
  const int column_radius = min_float(radius / spacing.dx, MAX_RING_RADIUS),
            row_radius = min_float(radius / spacing.dy, MAX_RING_RADIUS);
  for (int j = -row_radius; j <= row_radius; ++j) {
    for (int i = -column_radius; i <= column_radius; ++i) {
      if (!is_nan(read_height(shape, level, x + i, y + j)) &&
          distances[get_cell_index(shape, x + i, y + j)] == 0 && get_ground_distance(spacing, i, j) <= radius)
        return true;
    }
  }
  return false;
}

// On a parabolic hill, slope / convexity is the distance from the top. It is compared with the distance to
// the channel, so the test does not depend on the size or the steepness of the hill.
INLINE int classify_divide(Shape shape, Spacing spacing, global const float* level,
                           global const float* distances, int x, int y, float clearance) {
  const float distance = distances[get_cell_index(shape, x, y)], radius = max_float(distance / 4, clearance);
  const RingShape ring = measure_ring(shape, spacing, level, x, y, radius);
  // In a saddle the concavity along the ridge cancels the convexity across it.
  const bool is_saddle = ring.slope < 0.5f * radius * ring.max_convexity;
  if (!(ring.slope < 0.75f * distance * ring.convexity || is_saddle) ||
      is_near_drainage(shape, spacing, level, distances, x, y, clearance))
    return DIVIDE_REJECTED;
  // The wider ring reaches the valley's sides from a levee or the edge of a terrace.
  const bool is_crest =
      3 * ring.slope < distance * ring.convexity &&
      measure_ring(shape, spacing, level, x, y, max_float(distance, 3 * clearance)).convexity > 0;
  return is_crest ? DIVIDE_CREST : DIVIDE_CONVEX;
}

// `divides` is 1 on a divide, 0 elsewhere and DIVIDE_NODATA for nodata. `clearance` is in metres.
kernel void classify_divides(Shape shape, global const Spacing* spacings, global const float* level,
                             global const float* distances, global const uchar* divides, float clearance,
                             global uchar* classes) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    classes[cell] = divides[cell] == 1 ? classify_divide(shape, spacing, level, distances, x, y, clearance)
                                       : divides[cell];
  }
}

// Converts signed flank ids to 2 id on the right bank and 2 id - 1 on the left. Water and nodata are 0.
kernel void label_land_flanks(Shape shape, global const int* flanks, global const uchar* cover,
                              global int* labels) {
  EACH_CELL (shape) {
    const int flank = cover[cell] == COVER_LAND ? flanks[cell] : 0;
    labels[cell] = flank >= 0 ? 2 * flank : -2 * flank - 1;
  }
}
