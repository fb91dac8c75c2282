// The types of breach.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// Rays point at the cells of a square ring of this half-width, which gives 32 directions.
enum { RAY_RING_RADIUS = 4 };

// In the cover grid that find_cheapest_cuts reads, a cell that no cut may enter.
enum { COVER_BARRIER = 255 };

// A straight cut from a pit on a pond's bed, or from the shore of a water body. Heights are in metres.
typedef struct BreachCut {
  int32_t x, y;            // The start.
  float floor;             // The height of the pond's deepest pit, or of the water.
  float spill;             // The height at which the pond overflows without a cut.
  int32_t spills_at_edge;  // Nonzero if it overflows the data's edge, so that its true depth is unknown.
  // The remaining fields are results.
  int32_t direction_x, direction_y;  // A point on the ring of RAY_RING_RADIUS.
  int32_t step_count;                // The length in cells, or 0 if no cut was found.
  float cost;                        // Square metres of the cut's long section above `floor`.
  float crest;                       // The greatest height on the cut.
} BreachCut;

// A cell that a cut lowers to `height` metres.
typedef struct CutCell {
  int32_t x, y;
  float height;
} CutCell;

// The offset in cells along one axis after `step` steps, rounded symmetrically about zero.
static inline int32_t get_ray_offset(int32_t component, int32_t step) {
  return (component < 0 ? -1 : 1) *
         (((component < 0 ? -component : component) * step + RAY_RING_RADIUS / 2) / RAY_RING_RADIUS);
}

// The top of a pond's bed. A culvert's inlet is often scoured a little below the stream on the far side, so a
// cut may start and end on ground up to this height.
static inline float get_max_bed_height(float floor_height, float spill) {
  return floor_height + (spill - floor_height) / 4;
}

SHARED_TYPES_END
