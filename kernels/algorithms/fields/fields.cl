// Fields that are computed cell by cell from the flow field and the results of its sweep.
#pragma once
#include "algorithms/drainage/flow.cl"

kernel void mask_nodata(Shape shape, global const Flow* flows, global const float* values,
                        global float* masked) {
  EACH_CELL (shape) {
    const float value = values[cell];
    masked[cell] = has_data(flows[cell]) ? value : NAN;
  }
}

// The area at the cell's centre, divided by the cell's width across the flow. That width is the cell's area
// over its mean chord.
INLINE float get_specific_area(Flow flow, Spacing spacing, float area) {
  const bool is_diagonal = is_link(flow) & (get_flow_direction(flow) & 1);
  const float chord =
      is_terminal(flow) ? sqrt(spacing.area) : get_flow_advance(flow, spacing) * (is_diagonal ? 0.5f : 1);
  return has_data(flow) ? (area / spacing.area - 0.5f) * chord : NAN;
}

kernel void compute_specific_area(Shape shape, global const Spacing* spacings, global const Flow* flows,
                                  global const float* area, global float* specific) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    specific[cell] = get_specific_area(flows[cell], spacing, area[cell]);
  }
}

kernel void multiply_grids(Shape shape, global const float* a, global const float* b, global float* product) {
  EACH_CELL (shape) {
    product[cell] = a[cell] * b[cell];
  }
}

kernel void compute_flow_azimuth(Shape shape, global const Spacing* spacings, global const Flow* flows,
                                 float azimuth_of_up, global float* azimuth) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const Flow flow = flows[cell];
    const float along_row = get_flow_step_x(flow) * spacing.dx,
                down_column = get_flow_step_y(flow) * spacing.dy;
    const float east = along_row * sqrt(1 - spacing.skew * spacing.skew);
    const float north = -(down_column + along_row * spacing.skew);
    const float unwrapped_angle = atan2(east, north) * (180 / M_PI_F) + azimuth_of_up;
    const float angle = unwrapped_angle - 360 * floor(unwrapped_angle / 360);
    azimuth[cell] = !has_data(flow) || (east == 0 && north == 0) ? NAN : angle < 360 ? angle : 0;
  }
}

kernel void compute_wetness(Shape shape, global const Spacing* spacings, global const float* level,
                            global const float* specific, float minimum_slope, global float* index) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const float slope_x = (get_height_across_face(shape, level, cell, EAST) -
                           get_height_across_face(shape, level, cell, WEST)) /
                          (2 * spacing.dx);
    const float slope_y = (get_height_across_face(shape, level, cell, SOUTH) -
                           get_height_across_face(shape, level, cell, NORTH)) /
                          (2 * spacing.dy);
    const float slope = sqrt((slope_x * slope_x + slope_y * slope_y - 2 * spacing.skew * slope_x * slope_y) /
                             (1 - spacing.skew * spacing.skew));
    index[cell] = log(specific[cell] / max_float(slope, minimum_slope));
  }
}

// Whether water could arrive from beyond the data: the surface, extended past the edge, does not fall there.
INLINE bool has_edge_inflow(Shape shape, global const float* level, CellIndex cell) {
  bool inflow = false;
#pragma unroll
  for (int k = 0; k < 8; k += 2) {
    const float opposite_level = level[get_neighbour_index(shape, cell, get_opposite(k))];
    inflow |= is_nan(level[get_neighbour_index(shape, cell, k)]) & (opposite_level <= level[cell]);
  }
  return inflow;
}

// Weights that give each cell with edge inflow an amount of 1, and all other cells 0.
kernel void compute_edge_weights(Shape shape, global const Spacing* spacings, global const float* level,
                                 global const Flow* flows, global float* weights) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_CELL (shape) {
    const bool is_source = has_edge_inflow(shape, level, cell) & !is_terminal(flows[cell]);
    weights[cell] = is_source ? 1 / spacing.area : 0;
  }
}

// 1 where `values` reaches `threshold`, 0 elsewhere, and 255 for nodata.
kernel void apply_threshold(Shape shape, global const Flow* flows, global const float* values,
                            float threshold, global uchar* mask) {
  EACH_CELL (shape) {
    const bool is_reached = values[cell] >= threshold;
    mask[cell] = has_data(flows[cell]) ? is_reached : 255;
  }
}
