// The kernels of slope, curvature, the indices that use them, and inundation.

// Without fused multiply-adds, every device rounds alike.
#pragma OPENCL FP_CONTRACT OFF

#include "algorithms/channels/depth_to_water.cl"
#include "algorithms/channels/inundation.cl"
#include "algorithms/fields/derivatives.cl"
#include "algorithms/fields/indices.cl"
#include "algorithms/hillslopes/hilltops.cl"
