// The parameters of traced_fields.cl, shared with the host.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// Particles are seeded block by block, in square blocks of 2^SEED_BLOCK_BITS cells per side.
enum { SEED_BLOCK_BITS = 5 };

// Sums are integers. An "amount" is a particle's weighted area in those integer units.
typedef struct TraceParameters {
  uint32_t seeds_per_cell;
  // Seed k of a cell is in column k and row (k x lattice_step + lattice_offset) mod seeds_per_cell.
  uint32_t lattice_step;
  uint32_t lattice_offset;
  uint32_t random_seed;
  uint32_t first_skip_index;  // The index of the first link skip's sums, which follow those of the cells.
  float jitter;
  float max_length;    // Metres.
  float amount_scale;  // Units per square metre of weight 1. Only weights of the same sign are counted.
  float length_scale;  // Units per metre and per unit of amount; 0 when weights are summed.
} TraceParameters;

SHARED_TYPES_END
