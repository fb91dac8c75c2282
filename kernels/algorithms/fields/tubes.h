// The types of tubes.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A Face of tubes.cl. It is copied as `bits`, and read and written as `halves`.
typedef union PackedFace {
  uint64_t bits;
  uint32_t halves[2];
} PackedFace;

// The flow that leaves a cell along the x axis and along the y axis.
typedef struct CellFaces {
  PackedFace by_axis[2];
} CellFaces;

typedef struct MeasuredFaces {
  CellFaces faces;
  float lengths[2];  // The mean length in metres that the flow through each face has travelled.
} MeasuredFaces;

// The areas of one row, in the sweep's fixed-point units.
typedef struct RowAreas {
  int64_t total;  // All cells with data.
  int64_t sea;    // The sea cells among them.
} RowAreas;

// The sums of |weight| x area in one row, for each sign of weight.
typedef struct WeightSums {
  float positive, negative;
} WeightSums;

SHARED_TYPES_END
