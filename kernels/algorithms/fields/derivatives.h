// The types of derivatives.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

enum { CURVATURE_PROFILE, CURVATURE_PLAN, CURVATURE_MEAN, CURVATURE_LAPLACIAN };

// The Gaussian is truncated at this many standard deviations.
enum { GAUSSIAN_EXTENT = 4 };

typedef struct Smoothing {
  float length;        // The Gaussian's standard deviation, in metres.
  int32_t max_radius;  // Cells; at least 2.
} Smoothing;

SHARED_TYPES_END
