// The geometry of parallel rays (crossings.cl, parallel_rays.cl and light.cl), shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A strip is the ground between two steps of a ray, and a segment is the strips under one pyramid value of
// level 0.
enum { CROSSINGS_PER_STRIP = 5, STEPS_PER_SEGMENT = 8 };

// The rows that a CPU's work-item traces in turn. A GPU's traces one.
enum { CPU_RAY_ROW_COUNT = 32 };

// The unit steps, in columns and rows, along a ray's major axis and to its side.
typedef struct Octant {
  int32_t along_x, along_y, side_x, side_y;
} Octant;

typedef struct RayGeometry {
  Octant octant;
  float slant;         // Cells to the side per step, from 0 to 1.
  float step_length;   // Metres.
  float curvature;     // RayParameters::get_curvature(), in 1/m.
  float max_distance;  // Metres.
  int32_t last_step;
  float columns_ahead, rows_ahead;    // Per metre along the ray.
  float columns_across, rows_across;  // Per metre to the right of the ray.
} RayGeometry;

// A point `weight` of the way between the heights at two offsets from a segment's origin. Its slope from the
// eye is (height - eye) x inverse_distance - dip.
typedef struct __attribute__((aligned(16))) RaySample {
  int32_t from, to;
  float weight, inverse_distance, dip;
  float cone_excess;  // In the first segment: the facets' height above a cone of unit slope around the eye.
} RaySample;

typedef struct RaySegment {
  RaySample samples[STEPS_PER_SEGMENT * CROSSINGS_PER_STRIP];
  int64_t origin;  // An offset in the surface's storage, from the ray's first vertex.
  int32_t count;   // The number of samples in use.
} RaySegment;

// bounding_planes.cl: the pyramid levels that have planes, and the base-2 logarithm of the first one's node
// spacing in cells.
enum { FIRST_PLANE_LEVEL = 1, PLANE_LEVEL_COUNT = 3, FIRST_NODE_SHIFT = 4 };

typedef struct BoundingPlane {
  float height;                         // Metres at the node's centre; NaN if the plane covers no data.
  float rise_per_column, rise_per_row;  // Metres.
} BoundingPlane;

// The cells [west, east) x [north, south), over which the rays' elevation is linear.
typedef struct RayWindow {
  int32_t west, north, east, south;
  float elevation;  // Radians, at the north-west cell.
  float elevation_per_column, elevation_per_row;
} RayWindow;

SHARED_TYPES_END
