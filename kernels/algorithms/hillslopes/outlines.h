// The types of outlines.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The top side of cells [first, last) of row y, between two different labels.
typedef struct RegionBorder {
  int32_t y, first, last;
  int32_t label_above, label_below;
} RegionBorder;

SHARED_TYPES_END
