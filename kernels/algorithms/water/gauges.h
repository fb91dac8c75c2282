// The structs of gauges.cl, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The west or north face of a cell.
typedef struct SectionFace {
  int32_t x, y;
  int16_t is_north;
  int16_t sign;  // Of its discharge in the section's total.
} SectionFace;

typedef struct GaugeReading {
  float depth;      // m
  float speed;      // m/s
  float discharge;  // m^3/s
} GaugeReading;

SHARED_TYPES_END
