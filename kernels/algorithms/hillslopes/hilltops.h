// The constants of hilltops.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The classes of divide cells. A line of convex cells is a ridge if enough of them are on a crest.
enum { DIVIDE_REJECTED, DIVIDE_CONVEX, DIVIDE_CREST, DIVIDE_NODATA = 255 };

// The maximum distance, in cells, at which classify_divides reads heights.
enum { MAX_RING_RADIUS = 32 };

SHARED_TYPES_END
