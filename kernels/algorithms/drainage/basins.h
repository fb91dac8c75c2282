// The types of basins.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A cell where steepest descent ends.
typedef struct Pit {
  int32_t x, y;
  float height;
} Pit;

// One work-group labels a square patch of PATCH_SIZE cells a side, with this many entries for its boundary.
enum { PATCH_SIZE = 64, PATCH_BOUNDARY_SIZE = 4 * PATCH_SIZE };

SHARED_TYPES_END
