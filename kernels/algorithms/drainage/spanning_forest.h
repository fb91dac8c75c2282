// The types of spanning_forest.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A pass between two components, each of which is named by its root basin.
typedef struct ComponentEdge {
  uint32_t from, to;
  uint32_t pass;  // An index in the list of passes.
} ComponentEdge;

// A work-item scans this many consecutive basins for roots. It is at most MATCH_COUNT.
enum { BASINS_PER_ITEM = 32 };

SHARED_TYPES_END
