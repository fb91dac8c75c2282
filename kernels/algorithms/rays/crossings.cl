// Finds where a ray from a vertex crosses the surface's edges. The surface is planar between edges, so it can
// first rise above the ray only at these crossings.
//
// A ray takes unit steps along the grid axis that it follows more closely, and moves `slant` of a cell (0 to
// 1) sideways with each. A strip is the ground between two steps.
#pragma once

#include "algorithms/rays/ray_geometry.h"
#include "algorithms/rays/relief.cl"

// An Octant's steps as offsets in the surface's storage. `middle` is the offset from a vertex to the centre
// of the quad ahead.
typedef struct {
  int along, side, middle;
} Strides;

INLINE Strides get_strides(ReliefLayout relief, Octant octant) {
  const int east = octant.along_x + octant.side_x, south = octant.along_y + octant.side_y;
  return (Strides){octant.along_x + 2 * relief.pitch * octant.along_y,
                   octant.side_x + 2 * relief.pitch * octant.side_y, south * relief.pitch - (east < 0)};
}

INLINE int2 get_offset(Octant octant, int along, int side) {
  return (int2)(along * octant.along_x + side * octant.side_x, along * octant.along_y + side * octant.side_y);
}

// Returns the number of cells beyond (x, y) in the direction of a unit step.
INLINE int count_cells_toward(ReliefLayout relief, int x, int y, int step_x, int step_y) {
  return step_x > 0   ? relief.column_count - 1 - x
         : step_x < 0 ? x
         : step_y > 0 ? relief.row_count - 1 - y
                      : y;
}

// Returns the index of the pyramid value that covers the get_level_span(level) steps after `step`, for a ray
// from (x, y).
INLINE long get_pyramid_index_ahead(ReliefLayout relief, int level, int x, int y, Octant octant, float slant,
                                    int step) {
  const int along = step + get_level_span(level) / 2;
  const int2 centre = get_offset(octant, along, (int)(slant * along + 0.5f));
  return get_pyramid_index(relief, level, x + centre.x, y + centre.y);
}

// A point `weight` of the way between two stored heights, `depth` of the way through its strip.
typedef struct {
  int from, to;
  float weight, depth;
} EdgeCrossing;

// In cells. A ray that passes closer than this to a vertex is taken to pass through it.
#define VERTEX_TOLERANCE 1e-3f

// Finds crossing number `index` of a strip, for a ray that enters it `drift` (0 to 1) to the side of a
// vertex. The offsets `from` and `to` are relative to that vertex, and crossings are not sorted by distance.
// Returns false if the ray has no such crossing.
INLINE bool find_crossing(int index, Strides strides, float slant, float drift, EdgeCrossing* crossing) {
  const int along = strides.along, side = strides.side;
  EdgeCrossing result;
  if (index == 0) {
    result = (EdgeCrossing){0, side, drift, 0};
  } else if (index == 1) {
    const float depth = (1 - drift) * (1 / slant);
    result = (EdgeCrossing){side, side + along, depth, depth};
  } else {
    // The diagonal along the ray, the one across it, and that of the next quad to the side.
    const float depth = index == 2 ? drift * (1 / (1 - slant)) : (index - 2 - drift) * (1 / (1 + slant));
    const int quad = index == 4 ? side : 0;
    const int corner = index == 2 ? (depth < 0.5f ? 0 : along + side) : (depth < 0.5f ? side : along);
    result = (EdgeCrossing){quad + corner, quad + strides.middle, 1 - fabs(2 * depth - 1), depth};
  }
  // A vertex blocks a ray through it even where its neighbour has no data.
  if (result.weight < VERTEX_TOLERANCE) result.to = result.from;
  if (result.weight > 1 - VERTEX_TOLERANCE) result.from = result.to;
  *crossing = result;
  return index == 0 || (result.depth > VERTEX_TOLERANCE && result.depth < 1 - VERTEX_TOLERANCE);
}
