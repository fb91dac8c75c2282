// Drainage, fields, channels and hillslopes form one program, because PoCL takes longer to load a program
// than to process a small DEM.

// Without fused multiply-adds, every device rounds alike and so takes the same branches.
#pragma OPENCL FP_CONTRACT OFF

#include "algorithms/channels/drainage_targets.cl"
#include "algorithms/channels/heads.cl"
#include "algorithms/channels/rasters.cl"
#include "algorithms/drainage/basins.cl"
#include "algorithms/drainage/breach.cl"
#include "algorithms/drainage/depressions.cl"
#include "algorithms/drainage/descent.cl"
#include "algorithms/drainage/flats.cl"
#include "algorithms/drainage/route.cl"
#include "algorithms/drainage/spanning_forest.cl"
#include "algorithms/drainage/surface.cl"
#include "algorithms/fields/fields.cl"
#include "algorithms/fields/tube_sweeps.cl"
#include "algorithms/hillslopes/lengths.cl"
#include "algorithms/hillslopes/outlines.cl"
#include "execution/cells.cl"
