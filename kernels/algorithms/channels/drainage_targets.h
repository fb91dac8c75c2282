// The types of drainage_targets.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A divide inside a cell. The coordinate s runs across a tube, from 0 at the outflow's x face to 1 at its y
// face, and is constant along streamlines. `other_target` applies where s > position, or where s < -position
// if `position` is negative. The cell's own target applies elsewhere.
typedef struct TubeDivide {
  int32_t other_target;
  float position;
} TubeDivide;

// It is copied as `bits`.
typedef union PackedDivide {
  uint64_t bits;
  TubeDivide fields;
} PackedDivide;

// Special values of TubeDivide::position. With ON_CHANNEL, `other_target` holds ChannelCell::left_bank.
enum { UNDIVIDED = 1, ON_CHANNEL = 2 };

// A cell that list_shore_cells found.
typedef struct ShoreItem {
  int32_t x, y;
  int32_t direction;  // The neighbour that it drains to, or -1 if flow ends or leaves the data.
} ShoreItem;

// The area that drains directly to one channel cell.
typedef struct AreaSum {
  uint32_t words[2];         // The low and the high word of a fixed-point number.
  uint32_t has_edge_inflow;  // 1 if any of that area takes inflow from beyond the edge of the data.
} AreaSum;

// The side, in cells, of the square block that one work-item of sum_target_areas scans.
enum { AREA_BLOCK_SIZE = 64 };

SHARED_TYPES_END
