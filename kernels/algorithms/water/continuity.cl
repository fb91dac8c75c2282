// The continuity equation, which both schemes share. Levels are at cell centres and discharges on faces. A
// cell stores its west and north faces; discharge is in m^3/s, positive to the east and to the south.
#pragma once

#include "algorithms/water/constants.h"
#include "common/vectors.cl"
#include "execution/strips.cl"

#define GRAVITY FLOAT_LITERAL(WATER_GRAVITY)

typedef struct {
  FloatVector west, east, north, south;
} Faces;

// Returns the change of a cell's level in one step, in metres.
INLINE FloatVector get_level_change(Faces discharge, float dt, float area) {
  return ((discharge.west - discharge.east) + (discharge.north - discharge.south)) * native_divide(dt, area);
}
