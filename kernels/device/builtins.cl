// OpenCL C 1.2's built-in functions for the built-in device. Clang declares them, and links into each program
// those that it calls; a missing one is an undefined symbol. There are no half, image or work-group
// functions.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// Every instruction set then rounds alike.
#pragma OPENCL FP_CONTRACT OFF

#define BUILTIN __attribute__((overloadable, always_inline))
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

// Defined in work_item.c. Launches have two dimensions.
ulong load_current_group_count(uint axis);
ulong load_current_group_size(uint axis);
ulong load_current_group_id(uint axis);
ulong load_current_local_id(uint axis);

BUILTIN uint get_work_dim(void) { return 2; }
BUILTIN size_t get_global_offset(uint axis) { return 0; }
BUILTIN size_t get_num_groups(uint axis) { return axis < 2 ? load_current_group_count(axis) : 1; }
BUILTIN size_t get_local_size(uint axis) { return axis < 2 ? load_current_group_size(axis) : 1; }
BUILTIN size_t get_group_id(uint axis) { return axis < 2 ? load_current_group_id(axis) : 0; }
BUILTIN size_t get_local_id(uint axis) { return axis < 2 ? load_current_local_id(axis) : 0; }
BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
BUILTIN size_t get_global_id(uint axis) {
  return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}

// OpenCL 1.2's atomics order no other access to memory.
#define DEFINE_ATOMIC(prefix, T, operation)                              \
  BUILTIN T prefix##_##operation(volatile global T* address, T value) {  \
    return __atomic_fetch_##operation(address, value, __ATOMIC_RELAXED); \
  }
#define DEFINE_ATOMICS(prefix, T)                                                                  \
  DEFINE_ATOMIC(prefix, T, add)                                                                    \
  DEFINE_ATOMIC(prefix, T, sub)                                                                    \
  DEFINE_ATOMIC(prefix, T, min)                                                                    \
  DEFINE_ATOMIC(prefix, T, max)                                                                    \
  DEFINE_ATOMIC(prefix, T, and)                                                                    \
  DEFINE_ATOMIC(prefix, T, or)                                                                     \
  DEFINE_ATOMIC(prefix, T, xor)                                                                    \
  BUILTIN T prefix##_inc(volatile global T* address) { return prefix##_add(address, (T)1); }       \
  BUILTIN T prefix##_dec(volatile global T* address) { return prefix##_sub(address, (T)1); }       \
  BUILTIN T prefix##_xchg(volatile global T* address, T value) {                                   \
    return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);                                  \
  }                                                                                                \
  BUILTIN T prefix##_cmpxchg(volatile global T* address, T expected, T value) {                    \
    __atomic_compare_exchange_n(address, &expected, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                               \
  }
DEFINE_ATOMICS(atomic, int)
DEFINE_ATOMICS(atomic, uint)
DEFINE_ATOMICS(atom, int)
DEFINE_ATOMICS(atom, uint)
DEFINE_ATOMICS(atom, long)
DEFINE_ATOMICS(atom, ulong)
BUILTIN float atomic_xchg(volatile global float* address, float value) {
  return as_float(atomic_xchg((volatile global int*)address, as_int(value)));
}

// Each of the other functions is defined once for every vector width. V(float) is float, float2 and so on.
#define V(name) JOIN(name, SUFFIX)
#define LANE_COUNT 1
#define SUFFIX
#include "device/vector_builtins.cl"
#define SUFFIX LANE_COUNT
#define LANE_COUNT 2
#include "device/vector_builtins.cl"
#define LANE_COUNT 3
#include "device/vector_builtins.cl"
#define LANE_COUNT 4
#include "device/vector_builtins.cl"
#define LANE_COUNT 8
#include "device/vector_builtins.cl"
#define LANE_COUNT 16
#include "device/vector_builtins.cl"

BUILTIN float3 cross(float3 a, float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN float4 cross(float4 a, float4 b) { return (float4)(cross(a.xyz, b.xyz), 0); }
