// A cell's single direction is correct for its total flow. A line that stays on one side of the cell needs
// the local direction, since divergent terrain magnifies the difference to half a cell. So lines interpolate
// the direction from the neighbours, within the cell's own outflows.
#pragma once
#include "algorithms/streamlines/crossing.cl"

// Returns the increase of the x fraction from `flow` to `neighbour`, extended past 0 and 1 where the flow has
// turned across an axis. Returns 0 if the two flows are not comparable.
INLINE float get_fraction_change(Flow flow, Flow neighbour) {
  const float x = get_east_part(flow) ? get_flow_step_x(neighbour) : -get_flow_step_x(neighbour);
  const float y = get_south_part(flow) ? get_flow_step_y(neighbour) : -get_flow_step_y(neighbour);
  return uses_faces(neighbour) && x + y > 0.3f ? x / (x + y) - get_x_fraction(flow) : 0;
}

// Van Leer's limited slope, which creates no new extremum on rough terrain.
INLINE float get_fraction_slope(global const Flow* flows, CellIndex cell, CellIndex step) {
  const float behind = -get_fraction_change(flows[cell], flows[cell - step]);
  const float ahead = get_fraction_change(flows[cell], flows[cell + step]);
  return behind * ahead > 0 ? 2 * behind * ahead / (behind + ahead) : 0;
}

// cross_crest() assumes that flow crosses the entire cell. On a gentle crest, this returns the position where
// the line through (u, v) would have entered.
INLINE float2 find_crest_entry(Flow flow, float u, float v) {
  const bool in_x = get_east_part(flow) % SIDE_ONE != 0;
  const int ahead = in_x ? get_south_part(flow) : get_east_part(flow);
  const float side_fraction = in_x ? get_x_fraction(flow) : 1 - get_x_fraction(flow);
  if (side_fraction > 0.5f || ahead % SIDE_ONE != 0) return (float2)(u, v);
  const float back = ahead ? 0 : 1, travelled = abs_float((in_x ? v : u) - back);
  const float across =
      ((in_x ? u : v) * (1 - side_fraction) + travelled * get_face_fraction(flow, in_x ? WEST : NORTH)) /
      (1 - side_fraction + travelled * side_fraction);
  return in_x ? (float2)(across, back) : (float2)(back, across);
}

// Returns the position along the face where a line leaves a cell that drains only to neighbour k. On a valley
// floor the line converges on the position where both sides' flows balance; elsewhere the result is
// `default_position`.
INLINE float find_straight_exit(Shape shape, global const Flow* flows, CellIndex cell, int k, float u,
                                float v, float default_position) {
  const bool along_y = k & 2;
  const CellIndex lateral = along_y ? 1 : shape.pitch;
  const float2 forward = (float2)(get_step_x(k), get_step_y(k)),
               across = along_y ? (float2)(1, 0) : (float2)(0, 1);
  const float2 low = get_flow_step(flows[cell - lateral]), high = get_flow_step(flows[cell + lateral]);
  const float from_low = dot(low, across) / max_float(dot(low, forward), 0.1f);
  const float from_high = -dot(high, across) / max_float(dot(high, forward), 0.1f);
  if (from_low <= 0 || from_high <= 0) return default_position;
  const float balance = clamp_float(0.5f + (from_low - from_high) / (from_low + from_high), 0, 1);
  const float remaining = 0.5f - dot((float2)(u, v) - 0.5f, forward);
  return clamp_float(balance + ((along_y ? u : v) - balance) / (1 + remaining * (from_low + from_high) / 2),
                     0, 1);
}

INLINE CellCrossing cross_cell_interpolated(Shape shape, global const Flow* flows, CellIndex cell, float u,
                                            float v) {
  const Flow flow = flows[cell];
  const float2 entry = is_crest(flow) ? find_crest_entry(flow, u, v) : (float2)(u, v);
  const CellCrossing regular = cross_cell(flow, entry.x, entry.y, 0.5f);
  const uint outflow_mask = get_outflow_mask(flow);
  if (is_crest(flow) || (outflow_mask & 0xaa) != 0) return regular;
  const int k = find_lowest_bit(outflow_mask);
  if (outflow_mask >> k == 1) {
    const float position = find_straight_exit(shape, flows, cell, k, u, v, k & 2 ? regular.u : regular.v);
    return (CellCrossing){k & 2 ? position : regular.u, k & 2 ? regular.v : position, regular.columns,
                          regular.rows};
  }
  // Interpolates the direction at the midpoint of the chord.
  const float fraction = get_x_fraction(flow) + (u + regular.u - 1) / 2 * get_fraction_slope(flows, cell, 1) +
                         (v + regular.v - 1) / 2 * get_fraction_slope(flows, cell, shape.pitch);
  return cross_cell((flow & ~NOT_FACES) | (uint)(clamp_float(fraction, 0, 1) * X_FRACTION_ONE + 0.5f), u, v,
                    0.5f);
}
