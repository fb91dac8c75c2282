// A loop over a strip that saves a CPU the work on long ranges of nodata, as around a clipped catchment.
#pragma once
#include "common/neighbours.cl"
#include "execution/strips.cl"

#define NODATA_CHUNK_SIZE 64

// Whether the strip has a whole chunk of NaN from column x.
INLINE bool is_nodata_chunk(Shape shape, global const float* values, int x) {
  global const float* chunk = values + get_cell_index(shape, x, shape.interior_rows.top + get_group_id(1));
  if (!DEVICE_IS_CPU || x + NODATA_CHUNK_SIZE > get_strip_end(shape) || !is_nan(chunk[0])) return false;
  int nodata_count = 0;
  for (int i = 0; i < NODATA_CHUNK_SIZE; ++i) nodata_count += is_nan(chunk[i]);
  return nodata_count == NODATA_CHUNK_SIZE;
}

// The column of the strip's first such chunk after the one from x, or the strip's end.
INLINE int find_nodata_chunk(Shape shape, global const float* values, int x) {
  do x += NODATA_CHUNK_SIZE;
  while (DEVICE_IS_CPU && x < get_strip_end(shape) && !is_nodata_chunk(shape, values, x));
  return DEVICE_IS_CPU ? min(x, get_strip_end(shape)) : get_strip_end(shape);
}

// Like EACH_CELL, but where `values` has a chunk of NaN, a CPU runs `nodata_statement` instead. That must
// have the same effect there as the next statement.
#define EACH_DATA_CELL(shape, values, nodata_statement)                                          \
  for (int range_first = get_strip_start(shape), range_last; range_first < get_strip_end(shape); \
       range_first = range_last)                                                                 \
    if (is_nodata_chunk(shape, values, range_first)) {                                           \
      range_last = range_first + NODATA_CHUNK_SIZE;                                              \
      INDEPENDENT RANGE_LOOP(shape, range_first, range_last) nodata_statement;                   \
    } else                                                                                       \
      INDEPENDENT RANGE_LOOP(shape, range_first, range_last = find_nodata_chunk(shape, values, range_first))
