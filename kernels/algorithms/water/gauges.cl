// Gauges of overland flow.
#pragma once

#include "algorithms/water/gauges.h"
#include "algorithms/water/observation.cl"
#include "algorithms/water/rain.cl"

// Returns the discharge that leaves the rectangle of cells from `first` to `last`, inclusive.
INLINE float sum_rectangle_outflow(Shape shape, int2 first, int2 last, global const float* eastward,
                                   global const float* southward) {
  float outflow = 0;
  for (int y = first.y; y <= last.y; ++y) {
    outflow += fmax(eastward[get_cell_index(shape, last.x + 1, y)], 0) -
               fmin(eastward[get_cell_index(shape, first.x, y)], 0);
  }
  for (int x = first.x; x <= last.x; ++x) {
    outflow += fmax(southward[get_cell_index(shape, x, last.y + 1)], 0) -
               fmin(southward[get_cell_index(shape, x, first.y)], 0);
  }
  return outflow;
}

// Returns the net discharge through the faces from `first` to `last`, exclusive.
INLINE float sum_section_discharge(Shape shape, global const SectionFace* first,
                                   global const SectionFace* last, global const float* eastward,
                                   global const float* southward) {
  float sum = 0;
  for (global const SectionFace* face = first; face < last; ++face)
    sum += face->sign * (face->is_north ? southward : eastward)[get_cell_index(shape, face->x, face->y)];
  return sum;
}

// Measures each gauge at `seconds` since the cycle's start. The discharge is that of the gauge's range of
// `section_faces` or, without `section_offsets`, the outflow of the rectangle within `radius` cells of it.
kernel void read_gauges(Shape shape, global const Spacing* spacings, StepFrame frame,
                        global const TickRange* steps, int count, global const int2* gauges, int2 radius,
                        global const long* section_offsets, global const SectionFace* section_faces,
                        global const float* depth, global const float* rise_rate,
                        global const float* discharges, float seconds, global GaugeReading* readings) {
  global const float *eastward = discharges + get_axis(shape, frame, false).discharge,
                     *southward = discharges + get_axis(shape, frame, true).discharge;
  const int i = get_global_id(0);
  if (i >= count) return;
  const int2 gauge = gauges[i], last_cell = (int2)(shape.column_count, shape.row_count) - 1;
  const CellIndex cell = get_cell_index(shape, gauge.x, gauge.y);
  const float discharge =
      section_offsets
          ? fabs(sum_section_discharge(shape, section_faces + section_offsets[i],
                                       section_faces + section_offsets[i + 1], eastward, southward))
          : sum_rectangle_outflow(shape, max(gauge - radius, (int2)0), min(gauge + radius, last_cell),
                                  eastward, southward);
  const Faces faces = {eastward[cell], eastward[cell + 1], southward[cell], southward[cell + shape.pitch]};
  const float unit_discharge =
      get_first_lane(get_unit_discharge(faces, get_spacing(shape, spacings, gauge.x, gauge.y)));
  const float h = interpolate_depth(shape, frame, steps, depth, rise_rate, gauge.x, gauge.y, seconds);
  readings[i] = (GaugeReading){h, unit_discharge / fmax(h, DRY_DEPTH), discharge};
}
