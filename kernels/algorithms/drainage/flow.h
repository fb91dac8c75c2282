// The codes of flow directions. flow.cl describes the packed flow field.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A flow direction is a neighbour from 0 to 7, or one of these codes.
enum {
  FLAT = 8,  // No neighbour is lower, and no direction has been assigned yet.
  SINK,      // Flow ends here, in a depression that keeps its water.
  SEA,
  OUTSIDE  // Nodata that is not a closed hole, or padding.
};

// In the low 15 bits of a packed flow, means that bits 16-23 hold a flow direction. Also the mask of those 15
// bits.
enum { NOT_FACES = 32767 };

// In a packed flow, marks a cell that flow crosses although it has no data.
enum { HOLE_BIT = 0x8000 };

// The packed flow of a cell outside the data, and of the padding.
enum { OUTSIDE_FLOW = (int)NOT_FACES | (int)OUTSIDE << 16 };

// Holes carry flow, but add no area and are nodata in every product.
static inline bool has_data(uint32_t flow) { return (flow != OUTSIDE_FLOW) & !(flow & HOLE_BIT); }

SHARED_TYPES_END
