// The types of edges.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A cell that shares a face with nodata or with the raster's padding.
typedef struct EdgeCell {
  int32_t x, y;
  float height;
  uint8_t face_count;     // Faces shared with nodata or padding.
  uint8_t mask_count;     // Of those, the faces inside the raster.
  uint8_t rising_count;   // Faces toward which the ground rises. Always 0 on the sea.
  uint8_t falling_count;  // Faces toward which the ground falls. Always 0 on the sea.
} EdgeCell;

// Ponds prefer a pass inside the data to an edge cell that is less than this much lower: half of the cell's
// height above `base_height`, and at most `max_penalty`. All are in metres. With a `max_penalty` of 0 the
// preference only breaks ties, and with -infinity ties go to the edge.
typedef struct EdgePenalty {
  float base_height;
  float max_penalty;
} EdgePenalty;

SHARED_TYPES_END
