// The types of flow_lengths.cl.
#pragma once
#include "algorithms/fields/tubes.h"

SHARED_TYPES_BEGIN

// A flow path at a cell's centre.
typedef struct PathLength {
  float length;       // Metres.
  float east, south;  // Its mean step near the cell, in metres.
  float slope;        // The change in `length` per metre across the flow, or NaN if it is unknown.
} PathLength;

typedef struct LongestPath {
  CellFaces faces;
  PathLength path;
} LongestPath;

SHARED_TYPES_END
