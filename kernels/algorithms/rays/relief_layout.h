// The storage layout of the surface and its pyramid of maximum heights (relief.cl), shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The surface's padding in cells, wide enough for rays to finish a segment past the raster without a bounds
// check.
enum { RELIEF_PADDING_X = 32, RELIEF_PADDING_Y = 12 };
enum { PYRAMID_LEVEL_COUNT = 4 };

typedef struct ReliefLayout {
  int64_t level_offsets[PYRAMID_LEVEL_COUNT];  // The index of each level's first value in the pyramid.
  int32_t column_count, row_count;
  int32_t pitch;     // Elements per stored row, padding included.
  float max_height;  // Metres, over the entire raster.
} ReliefLayout;

SHARED_TYPES_END
