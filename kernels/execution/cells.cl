// Moves values between a grid and a list of its cells.
#pragma once
#include "common/grid.cl"

// Elements may have any size, which is `bytes`. With one load for the usual size, more cache misses overlap.
INLINE void copy_element(int bytes, global const uchar* source, long source_index, global uchar* destination,
                         long destination_index) {
  if (bytes == sizeof(uint)) {
    ((global uint*)destination)[destination_index] = ((global const uint*)source)[source_index];
    return;
  }
  for (int b = 0; b < bytes; ++b)
    destination[destination_index * bytes + b] = source[source_index * bytes + b];
}

kernel void gather_cells(uint count, global const CellIndex* cells, int bytes, global const uchar* grid,
                         global uchar* values) {
  const long i = get_global_id(0);
  if (i < count) copy_element(bytes, grid, cells[i], values, i);
}

kernel void scatter_cells(uint count, global const CellIndex* cells, int bytes, global const uchar* values,
                          global uchar* grid) {
  const long i = get_global_id(0);
  if (i < count) copy_element(bytes, values, i, grid, cells[i]);
}
