// Point sources and sinks. A terminal is one inflow, or one cell of a culvert's end.
#pragma once

#include "algorithms/water/culverts.cl"

// Adds the `discharges` of inflows and culverts to `carry`, from which update_depths takes them.
kernel void add_point_sources(Shape shape, global const Spacing* spacings, StepFrame frame,
                              global const TickRange* steps, int count, global const SourceCell* cells,
                              global const int* terminal_order, global const float* discharges,
                              global const float* bed, global const float* depth, global float* faces,
                              global float* next_faces, global float* carry, global uint* rates) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const SourceCell source = cells[i];
  const int block = get_block_index(frame, source.x, source.y);
  const float dt = get_due_seconds(frame, get_depth_step(frame, steps, block));
  if (dt == 0) return;
  float discharge = 0;
  for (int k = source.first; k < source.last; ++k) discharge += discharges[terminal_order[k]];
  const CellIndex cell = get_cell_index(shape, source.x, source.y);
  carry[cell] += discharge * dt / get_spacing(shape, spacings, source.x, source.y).area;
  raise_rate(rates + block, source.min_rate);
  // Water that enters beside the edge or a dry bank arrives through it at the flow's speed, and not from
  // rest.
  for (int side = 0; side < 4 && discharge > 0; ++side) {
    const Axis axis = get_axis(shape, frame, side >= 2);
    const CellIndex face = get_side_face(axis, cell, side),
                    opposite_face = get_side_face(axis, cell, side ^ 1);
    const int outward = side & 1 ? 1 : -1;
    if (!(bed[cell + outward * axis.forward] - bed[cell] <= depth[cell]) &&
        next_faces[axis.discharge + face] == 0 && outward * next_faces[axis.discharge + opposite_face] < 0)
      faces[axis.velocity + face] = next_faces[axis.velocity + face] =
          next_faces[axis.velocity + opposite_face];
  }
}
