// The inputs of viewshed.cl, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The column and row of a cell with data, at whose centre an observer stands.
typedef struct Observer {
  int32_t x, y;
} Observer;

typedef struct ViewshedParameters {
  float eye_height, target_height;  // Metres above the ground.
  float curvature;                  // RayParameters::get_curvature(), in 1/m.
  float max_distance;               // Metres.
  int32_t max_step_count;           // The longest line of sight in cells, and the wedge count of an octant.
} ViewshedParameters;

SHARED_TYPES_END
