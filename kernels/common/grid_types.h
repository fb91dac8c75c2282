// The geometry of a grid, as host and kernels share it. lib/grid/grid.hpp describes the storage order.
#pragma once

#include "common/shared_types.h"

SHARED_TYPES_BEGIN

// A cell's linear index in a grid's storage.
typedef int64_t CellIndex;

// Elements of padding before column 0 of each row, which keeps that column aligned to a cache line.
enum { GRID_MARGIN = 16 };

// Rows [top, bottom).
typedef struct RowRange {
  int32_t top HOST_DEFAULT(0);
  int32_t bottom HOST_DEFAULT(0);
} RowRange;

typedef struct ShapeFields {
  int32_t column_count HOST_DEFAULT(0);
  int32_t row_count HOST_DEFAULT(0);
  int32_t pitch HOST_DEFAULT(0);  // Elements from one row to the next.
  // Cell sizes are tabulated by row and by block of 2^spacing_shift columns.
  int32_t spacing_shift HOST_DEFAULT(30);
  RowRange interior_rows;  // The rows that kernels process.
  RowRange stored_rows;    // The rows between the top and the bottom padding.
} ShapeFields;

// A cell's size on the ground.
typedef struct Spacing {
  float dx HOST_DEFAULT(1);    // Metres from one column to the next.
  float dy HOST_DEFAULT(1);    // Metres from one row to the next.
  float area HOST_DEFAULT(1);  // Square metres.
  float skew HOST_DEFAULT(0);  // Cosine of the ground angle between the x and y axes.
} Spacing;

SHARED_TYPES_END
