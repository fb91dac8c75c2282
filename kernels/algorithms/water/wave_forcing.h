// The parameters of one step of waves.cl, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

typedef struct WaveForcing {
  float dt;        // The momentum update's time step, in seconds.
  float friction;  // m/s
  // Wind stress divided by the water's density, in m^2/s^2.
  float wind_east, wind_south;
} WaveForcing;

SHARED_TYPES_END
