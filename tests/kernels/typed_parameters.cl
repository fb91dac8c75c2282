// A kernel with one parameter of each kind, for the tests of argument checking.
#include "common/grid.cl"

kernel void scale_cell(Shape shape, CellIndex cell, float factor, global float* values) {
  if (get_global_id(0) + get_global_id(1) == 0) values[cell] *= factor;
}
