// The types of lengths.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The column and row of a drainage target.
typedef struct TargetPosition {
  int32_t x, y;
  int32_t reach_id;  // 0 for an exit; -1 minus the water body's id for a shore cell.
} TargetPosition;

// The streamlines that leave a cell.
typedef struct UpslopeOutflow {
  uint32_t flow;
  float area;           // From compute_hillslope_areas.
  float length;         // Mean metres from the divide to where the flow enters the next cell.
  float edge_fraction;  // The fraction of the flow that came from beyond the edge, whose length is unknown.
} UpslopeOutflow;

SHARED_TYPES_END
