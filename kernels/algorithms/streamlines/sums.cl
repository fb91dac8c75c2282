// Two 64-bit sums for each cell, which particles add to as they pass.
//
// Neighbouring particles converge on the same few channel cells, where atomics on the grid would contend. So
// each worker accumulates in a small hash table, and flushes it in bulk. The sums are integers, so the order
// does not affect the result.
#pragma once
#include "common/grid.cl"

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_atomically(global ulong* sum, ulong value) { atom_add(sum, value); }
#else
INLINE void add_atomically(global ulong* sum, ulong value) {
  global uint* halves = (global uint*)sum;
  const uint carry = atomic_add(halves, (uint)value) > ~(uint)value, high = (value >> 32) + carry;
  if (high > 0) atomic_add(halves + 1, high);
}
#endif

INLINE void add_to_grid(global ulong* sums, uint cell, ulong first, ulong second) {
  add_atomically(sums + 2 * (ulong)cell, first);
  add_atomically(sums + 2 * (ulong)cell + 1, second);
}

#define TABLE_SIZE (1 << TABLE_BITS)

// Fibonacci hashing, which spreads a run of cells evenly.
INLINE uint hash_to_slot(uint cell) { return cell * 0x9e3779b1 >> (32 - TABLE_BITS); }

#ifdef QUEUE_WORK_GROUP

// A work-group's table is in local memory, and is flushed after each call of step_particle(). A particle
// visits a cell at most once, so small addends cannot overflow. Cell index 0, in the padding, marks a free
// slot.
typedef struct {
  local uint *cells, *first, *second;
} SumTable;

#define MAX_TABLE_ADDEND (0xffffffffU / QUEUE_WORK_GROUP / PACKET_COUNT)

INLINE void clear_table(SumTable table) {
  for (uint slot = get_local_id(0); slot < TABLE_SIZE; slot += QUEUE_WORK_GROUP) {
    table.cells[slot] = table.first[slot] = table.second[slot] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE bool try_acquire_slot(SumTable table, uint slot, uint cell) {
  const uint owner = atomic_cmpxchg(table.cells + slot, 0, cell);
  return (owner == 0) | (owner == cell);
}

// `first` is below 2^22.
INLINE void add_to_cell(SumTable table, global ulong* sums, uint cell, uint first, uint second) {
  const uint slot = hash_to_slot(cell);
  if (cell == 0) return;
  if (second <= MAX_TABLE_ADDEND && try_acquire_slot(table, slot, cell)) {
    atomic_add(table.first + slot, first);
    atomic_add(table.second + slot, second);
  } else {
    add_to_grid(sums, cell, first, second);
  }
}

// Must be called between barriers.
INLINE void flush_table(SumTable table, global ulong* sums) {
  for (uint slot = get_local_id(0); slot < TABLE_SIZE; slot += QUEUE_WORK_GROUP) {
    if (table.cells[slot] == 0) continue;
    add_to_grid(sums, table.cells[slot], table.first[slot], table.second[slot]);
    table.cells[slot] = table.first[slot] = table.second[slot] = 0;
  }
}

#else

// A single work-item owns its table, so a new cell evicts the old one without atomics. An entry's x holds the
// cell index in its upper half and the first sum in its lower half, and its y holds the second sum.
typedef global ulong2* SumTable;

#if HAS_CLANG_BUILTINS
#define UNLIKELY(condition) __builtin_expect(condition, 0)
#else
#define UNLIKELY(condition) (condition)
#endif

// `first` is below 2^22.
INLINE void add_to_cell(SumTable table, global ulong* sums, uint cell, uint first, uint second) {
  global ulong* entry = (global ulong*)(table + hash_to_slot(cell));
  // One comparison detects both a different cell and a first sum that has reached 2^31.
  if (UNLIKELY(entry[0] >> 31 != (ulong)cell << 1)) {
    if (entry[0] >> 32 != 0) add_to_grid(sums, entry[0] >> 32, (uint)entry[0], entry[1]);
    entry[0] = (ulong)cell << 32;
    entry[1] = 0;
  }
  entry[0] += first;
  entry[1] += second;
}

kernel void flush_tables(uint entry_count, global const ulong2* tables, global ulong2* sums) {
  if (get_global_id(0) >= entry_count) return;
  const ulong2 entry = tables[get_global_id(0)];
  if (entry.x >> 32 != 0) add_to_grid((global ulong*)sums, entry.x >> 32, (uint)entry.x, entry.y);
}

#endif
