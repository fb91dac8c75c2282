// A step of overland flow runs schedule_blocks, update_momentum, the kernels of the boundaries and the
// sources, and then update_depths.

#include "algorithms/water/boundaries.cl"
#include "algorithms/water/depths.cl"
#include "algorithms/water/gauges.cl"
#include "algorithms/water/sources.cl"
