// Types for PACKET_SIZE particles that move in lockstep: one on a GPU, and a vector on a CPU, whose compiler
// does not vectorise a loop with a different trip count in each work-item. True is 1 in a scalar and -1 in a
// vector, so conditions are only combined with &, | and !, and tested with ?:.
#pragma once
#include "common/grid.cl"

// Without fused multiply-adds, every device rounds alike and so takes the same branches.
#pragma OPENCL FP_CONTRACT OFF

#if HAS_CLANG_BUILTINS
// PoCL does not inline the vector forms of convert_float() and any().
#define CONVERT_VECTOR(vector, type) __builtin_convertvector(vector, type)
#else
#define CONVERT_VECTOR(vector, type) convert_##type(vector)
#endif

#if PACKET_SIZE == 16
typedef float16 FloatPacket;
typedef int16 IntPacket;
typedef uint16 UintPacket;
#define to_floats(ints) CONVERT_VECTOR(ints, float16)
#define to_ints(floats) CONVERT_VECTOR(floats, int16)
#define bits_as_ints as_int16
#define bits_as_uints as_uint16
#define bits_as_floats as_float16
INLINE bool is_any_set(IntPacket conditions) {
  const long2 bytes = as_long2(CONVERT_VECTOR(conditions, char16));
  return bytes.x | bytes.y;
}
#else
typedef float FloatPacket;
typedef int IntPacket;
typedef uint UintPacket;
#define to_floats convert_float
#define to_ints convert_int
#define bits_as_ints as_int
#define bits_as_uints as_uint
#define bits_as_floats as_float
INLINE bool is_any_set(IntPacket condition) { return condition; }
#endif

INLINE FloatPacket min_packet(FloatPacket a, FloatPacket b) { return a < b ? a : b; }
INLINE FloatPacket clamp_to_cell(FloatPacket position) {
  return min_packet(position > 0.0f ? position : 0.0f, 1.0f);
}
INLINE IntPacket to_zero_or_one(IntPacket condition) { return condition & 1; }
