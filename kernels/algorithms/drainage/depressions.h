// The types of depressions.cl.
#pragma once
#include "algorithms/drainage/tie_break.h"
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The step from a cell in basin `from` to its neighbour k in basin `to`.
typedef struct Pass {
  float height;  // The height of the higher cell, which water must reach to cross.
  // The height of the lower cell. For a step into nodata, `height` plus its EdgePenalty.
  float lower_height;
  uint32_t from, to;
  int32_t x_sum;        // The sum of the two cells' columns.
  int32_t y_sum_and_k;  // 8 times the sum of their rows, plus k.
} Pass;

static inline float get_penalised_height(Pass pass) {
  return pass.lower_height > pass.height ? pass.lower_height : pass.height;
}

// Orders passes by height, with any penalty, then by `lower_height`, then down the regional slope.
static inline bool is_lower_pass(Pass a, Pass b, TieBreakOrder tie_break) {
  const float height_a = get_penalised_height(a), height_b = get_penalised_height(b);
  if (height_a != height_b) return height_a < height_b;
  if (a.lower_height != b.lower_height) return a.lower_height < b.lower_height;
  const int64_t rank_a = get_position_rank(tie_break, a.x_sum, a.y_sum_and_k >> 3);
  const int64_t rank_b = get_position_rank(tie_break, b.x_sum, b.y_sum_and_k >> 3);
  return rank_a != rank_b ? rank_a > rank_b : (a.y_sum_and_k & 7) < (b.y_sum_and_k & 7);
}

// How one basin is filled.
typedef struct Lake {
  float level;            // The spill level, or -infinity for a basin that is not filled.
  uint32_t merged_basin;  // The one basin that represents all the pits of a closed flat.
} Lake;

// The side, in cells, of the square block that one work-item of list_passes scans.
enum { CPU_PASS_BLOCK_SIZE = 64, GPU_PASS_BLOCK_SIZE = 32 };

SHARED_TYPES_END
