// The types of surface.cl.
#pragma once
#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// The values of Surface::cover. COVER_WATER is a lake or a wide river.
enum { COVER_LAND, COVER_HOLE, COVER_SEA, COVER_WATER };

// Sums over the cells of one row that have data. x is in columns from the row's centre, and z in metres.
typedef struct RowSurvey {
  int32_t cell_count;
  float sum_x, sum_z, sum_xz;
  float min_z;
} RowSurvey;

// Where one row may have water.
typedef struct LevelSurvey {
  // The columns [first, last) include every cell that has no higher or lower neighbour.
  int32_t first_flat_column, last_flat_column;
} LevelSurvey;

// The distances in cells at which the relief around a cell is compared.
enum { TREND_NEAR_LAG = 2, TREND_FAR_LAG = 8 };

// Columns [first, last) of row y.
typedef struct RowSpan {
  int32_t y, first, last;
} RowSpan;

SHARED_TYPES_END
