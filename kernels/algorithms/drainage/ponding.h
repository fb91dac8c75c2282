// The types of ponding.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The heights [bottom, top) of one basin's cells that decide the level of a partly filled pond.
typedef struct ShoreRange {
  float bottom, top;
  uint32_t pond;
} ShoreRange;

// A cell in a ShoreRange.
typedef struct ShoreSample {
  float height;
  int32_t area;  // In the units of NodeSums.
  uint32_t pond;
} ShoreSample;

// A level as the sum of two floats, since one has a resolution of only 0.1 mm at 1000 m.
typedef struct PondLevel {
  float base, offset;
} PondLevel;

SHARED_TYPES_END
