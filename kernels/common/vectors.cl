// Explicit vectors of VECTOR_WIDTH adjacent cells of a row: 16 on a CPU, whose compilers do not vectorise
// most kernels, and 1 on a GPU, whose hardware runs work-items in lockstep. A program may define VECTOR_WIDTH
// as 1 or 4 instead. Lanes past the last column fall in the padding.
#pragma once

#include "common/grid.cl"

#ifndef VECTOR_WIDTH
#if DEVICE_IS_CPU
#define VECTOR_WIDTH 16
#else
#define VECTOR_WIDTH 1
#endif
#endif

#define PASTE(name, count) name##count
#define PASTE_VALUE(name, count) PASTE(name, count)
#if VECTOR_WIDTH == 1
#define WIDE(name) name
#else
#define WIDE(name) PASTE_VALUE(name, VECTOR_WIDTH)
#endif

typedef WIDE(float) FloatVector;
typedef WIDE(int) IntVector;

#if VECTOR_WIDTH == 16
// An access through this type is one instruction, where vload16 may be several.
typedef struct __attribute__((packed, aligned(4), may_alias)) {
  FloatVector lanes;
} Unaligned;
INLINE FloatVector load(global const float* address) { return ((global const Unaligned*)address)->lanes; }
INLINE void store(global float* address, FloatVector value) { ((global Unaligned*)address)->lanes = value; }
#else
// With 4 lanes, `address` must be aligned to 4 cells, as a work-item's first cell is.
INLINE FloatVector load(global const float* address) { return *(global const FloatVector*)address; }
INLINE void store(global float* address, FloatVector value) { *(global FloatVector*)address = value; }
#endif

// Loads the vector at `address`, shifted by one cell to the west (`side` -1) or the east (1), or not at all
// (0).
INLINE FloatVector load_shifted(global const float* address, int side) {
#if VECTOR_WIDTH == 4
  const FloatVector centre = load(address);
  return side == 0  ? centre
         : side < 0 ? (FloatVector)(address[-1], centre.xyz)
                    : (FloatVector)(centre.yzw, address[4]);
#else
  return load(address + side);
#endif
}

INLINE bool is_any_lane_set(IntVector condition) {
#if VECTOR_WIDTH == 16
  // PoCL's any() branches on each lane.
  const long2 halves = as_long2(convert_char16(condition));
  return (halves.x | halves.y) != 0;
#elif VECTOR_WIDTH == 4
  return (condition.x | condition.y | condition.z | condition.w) != 0;
#else
  return condition != 0;
#endif
}

// Each yields `b` if either is NaN, and is one instruction, which fmax() and fmin() are not on a CPU.
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
