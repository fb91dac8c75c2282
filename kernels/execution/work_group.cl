// Primitives for a work-group that cooperates on one irregular task. On a CPU the work-group is a single
// work-item, so barriers and atomics compile to nothing and the same source runs as a plain loop.
#pragma once
#include "common/grid.cl"

#if DEVICE_IS_CPU
#define LOCAL_ID 0
#define LOCAL_SIZE 1
#define WORK_GROUP_LOCAL
#define group_barrier()
#define group_increment(counter) ((*(counter))++)
#define group_max(value, candidate) (*(value) = max(*(value), candidate))
// Precedes a loop of lookups: scalar loads are faster than gathers on most CPUs.
#define UNVECTORISED _Pragma("clang loop vectorize(disable) unroll_count(4)")
// Precedes a loop whose iterations are independent. A vector that spans several registers would have its
// conditions packed into bytes, which takes more instructions than the arithmetic.
#if defined(__AVX512F__)
#define INDEPENDENT_WIDTH 16
#elif defined(__AVX2__)
#define INDEPENDENT_WIDTH 8
#else
#define INDEPENDENT_WIDTH 4
#endif
#define PRAGMA(text) _Pragma(#text)
#define VECTORISE_LOOP(width) \
  PRAGMA(clang loop vectorize(assume_safety) vectorize_width(width) interleave_count(1) unroll(disable))
#define INDEPENDENT VECTORISE_LOOP(INDEPENDENT_WIDTH)
// The same for a loop whose values are all bytes.
#define INDEPENDENT_BYTES VECTORISE_LOOP(4 * INDEPENDENT_WIDTH)
#else
#define LOCAL_ID ((int)get_local_id(0))
#define LOCAL_SIZE ((int)get_local_size(0))
#define WORK_GROUP_LOCAL local
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define group_increment(counter) atomic_inc(counter)
#define group_max(value, candidate) atomic_max(value, candidate)
#define UNVECTORISED
#define INDEPENDENT
#define INDEPENDENT_BYTES
#endif

// Sets `*word` to `value` if it equals `expected`. Returns true for the one work-item that set it.
INLINE bool group_compare_exchange(global int* word, int expected, int value) {
#if DEVICE_IS_CPU
  if (*word != expected) return false;
  *word = value;
  return true;
#else
  return atomic_cmpxchg(word, expected, value) == expected;
#endif
}
