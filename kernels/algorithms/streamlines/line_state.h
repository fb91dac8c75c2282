// The state and step encoding of a streamline in lines.cl, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A recorded step has 16 bits. The lowest STEP_NEIGHBOUR_BITS give the neighbour entered, and the others the
// position along the face that is crossed, from 0 to STEP_POSITION_SCALE.
enum { STEP_NEIGHBOUR_BITS = 3, STEP_POSITION_SCALE = 8191 };

typedef enum TerminationReason {
  TERMINATION_OUTLET,
  TERMINATION_SINK,
  TERMINATION_EDGE,
  TERMINATION_SUMMIT,
  TERMINATION_STOP_CELL,
  TERMINATION_MAX_LENGTH,
  TERMINATION_TILE_BORDER,  // The line continues in another tile, so no finished line has this reason.
  TERMINATION_OTHER_LINE    // Set by the host alone.
} TerminationReason;

// A cell, and a position in it from 0 to 1. Floats keep their precision on a grid of any size this way.
typedef struct SubcellPosition {
  int32_t x, y;
  float u, v;
} SubcellPosition;

typedef struct LineState {
  SubcellPosition end;
  float length;  // Horizontal metres.
  uint32_t step_count;
  uint16_t termination;  // A TerminationReason.
  uint16_t starts_on_land;
  float length_compensation;  // The rounding error of `length` (Kahan summation).
} LineState;

SHARED_TYPES_END
