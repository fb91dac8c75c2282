// The types of heads.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The roughness at cell (x, y). Both measures are NaN where the cell is not land.
typedef struct RoughnessSample {
  int32_t x, y;
  float laplacian;  // Per metre.
  // The second difference along x of the second difference along y, in metres. Ridges and valleys along the
  // grid do not affect it, and its standard deviation is 6 times that of white noise.
  float cross_difference;
} RoughnessSample;

// The thresholds that a valley must meet at one scale. Curvatures are per metre, and areas in square metres.
typedef struct ValleyTest {
  int32_t step;      // Cells between the samples of a finite difference.
  float half_width;  // The maximum distance from the valley's axis, in metres.
  float min_area;
  float curvature;        // The curvature that gives an evidence of 1 on a level valley floor.
  float min_curvature;    // Less gives no evidence.
  float colluvial_slope;  // The gradient that halves the evidence.
} ValleyTest;

typedef struct WeightParameters {
  float reference_area;  // The square metres at which an evidence of 1 has a weight of 0.
  float min_evidence;    // Less evidence is raised to this.
  float sharp_evidence;  // Area counts 1 + (evidence / sharp_evidence)^4 times.
  float river_area;      // Square metres from which converged flow is a channel without any evidence.
} WeightParameters;

SHARED_TYPES_END
