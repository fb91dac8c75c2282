// Visits the few cells of a row that a vectorised pass has marked. A cell's *marks* are a byte, with a bit
// for each neighbour. Reading eight cells at once saves a CPU a mispredicted branch for each marked cell.
#pragma once
#include "common/neighbours.cl"
#include "execution/work_group.cl"

// The marks of the first min(count, 8) cells, with those of cell i in byte i.
INLINE ulong load_marks(global const uchar* marks, int count) {
#ifdef __ENDIAN_LITTLE__
  if (count >= 8) return as_ulong(vload8(0, marks));
#endif
  ulong word = 0;
  for (int i = 0; i < min(count, 8); ++i) word |= (ulong)marks[i] << 8 * i;
  return word;
}

// Runs the next statement for each mark of load_marks(), with its cell's offset i and its neighbour k.
#define EACH_MARK(i, k, word)                                                                 \
  for (ulong remaining_marks = (word), i, k;                                                  \
       k = 63 - clz(remaining_marks & -remaining_marks), i = k >> 3, k &= 7, remaining_marks; \
       remaining_marks &= remaining_marks - 1)

// Scans in vectors. It declares `matches`, with bit i set if `condition` holds for that i, which is below
// both `count` and MATCH_COUNT.
#define MATCH_COUNT 32
#define DECLARE_MATCHES(matches, i, count, condition)                        \
  uint matches = 0;                                                          \
  if (DEVICE_IS_CPU && (count) >= MATCH_COUNT) {                             \
    INDEPENDENT                                                              \
    for (int i = 0; i < MATCH_COUNT; ++i) matches |= (uint)(condition) << i; \
  } else                                                                     \
    UNVECTORISED                                                             \
  for (int i = 0; i < min((int)(count), MATCH_COUNT); ++i) matches |= (uint)(condition) << i

// The bits from the lowest of `starts` up to its next, or else up to the highest.
INLINE uint get_first_run(uint starts) {
  const uint later_starts = starts & (starts - 1);
  return (later_starts & -later_starts) - (starts & -starts);
}

// Runs the next statement for each run of bits that begins at bit 0 or at a bit of `starts`, with its first
// bit i and its `mask`.
#define EACH_RUN(i, mask, starts)                                                                           \
  for (uint remaining_starts = (starts) | 1, i, mask;                                                       \
       remaining_starts && (i = find_lowest_bit(remaining_starts), mask = get_first_run(remaining_starts)); \
       remaining_starts &= remaining_starts - 1)

// Runs the next statement for each set bit i of `matches`.
#define EACH_MATCH(i, matches) EACH_NEIGHBOUR (i, matches)
