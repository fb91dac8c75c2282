// Moves a particle across one cell of the flow field, for both lines and traced fields.
//
// A position in a cell is (u, v), each from 0 to 1. A particle leaves only through one of the cell's
// outflows, so it can neither loop nor stall.
#pragma once
#include "algorithms/drainage/flow.cl"
#include "algorithms/streamlines/packet.cl"

// The column and row offsets of the neighbours plus 1, in two bits each, as in get_step_x() and get_step_y().
#define STEPS_X 0x901A
#define STEPS_Y 0x01A9

typedef struct {
  FloatPacket u, v;         // The position where the particle leaves the cell.
  IntPacket columns, rows;  // The offset to the next cell.
  FloatPacket advances;     // The distance covered, in units of get_flow_advance().
} CellCrossing;

// Divides the cell's width in proportion to its outflows: through the low side, along the crest, and through
// the high side. Each strip is stretched over its face, so a uniform flow stays uniform.
INLINE CellCrossing cross_crest(IntPacket flow, FloatPacket u, FloatPacket v) {
  const IntPacket fraction = flow & NOT_FACES, east = flow >> 16 & 0xff, south = flow >> 24 & 0xff;
  const IntPacket in_x = (east & (SIDE_ONE - 1)) != 0;
  const FloatPacket across = in_x ? u : v, along = in_x ? v : u;
  const IntPacket lateral = in_x ? fraction : X_FRACTION_ONE - fraction, ahead = in_x ? south : east;
  const FloatPacket side_fraction = to_floats(lateral) * (1.0f / X_FRACTION_ONE);
  const FloatPacket high_width = side_fraction * to_floats(in_x ? east : south) * (1.0f / SIDE_ONE);
  const FloatPacket low_width = side_fraction - high_width;

  const IntPacket low = across < low_width;
  const IntPacket high = !low & ((1.0f - across < high_width) | (lateral == X_FRACTION_ONE)),
                  middle = !(low | high);
  const FloatPacket stretched = clamp_to_cell((low    ? across
                                               : high ? 1.0f - across
                                                      : across - low_width) /
                                              (low    ? low_width
                                               : high ? high_width
                                                      : 1.0f - side_fraction));
  const IntPacket forward = (ahead > 0) & (along * SIDE_ONE >= to_floats(SIDE_ONE - ahead));
  const FloatPacket on_side = along == 0.0f ? stretched : along == 1.0f ? 1.0f - stretched : along;

  const FloatPacket out_across = middle ? stretched : to_floats(to_zero_or_one(high));
  const FloatPacket out_along = middle ? to_floats(to_zero_or_one(forward)) : on_side;
  const IntPacket step_across = to_zero_or_one(high) - to_zero_or_one(low),
                  step_along = middle ? 2 * to_zero_or_one(forward) - 1 : 0;
  return (CellCrossing){in_x ? out_across : out_along, in_x ? out_along : out_across,
                        in_x ? step_across : step_along, in_x ? step_along : step_across, (FloatPacket)1.0f};
}

// In a link to a side neighbour, the particle leaves at `link_position` along that face.
INLINE CellCrossing cross_cell(IntPacket flow, FloatPacket u, FloatPacket v, FloatPacket link_position) {
  const IntPacket fraction = flow & NOT_FACES, west = (flow & 0xff0000) == 0, north = flow >= 0;
  const FloatPacket speed_x = to_floats(fraction), speed_y = X_FRACTION_ONE - speed_x;
  const FloatPacket remaining_x = west ? u : 1.0f - u, remaining_y = north ? v : 1.0f - v;
  const IntPacket by_x = (remaining_x * speed_y <= remaining_y * speed_x) & (fraction > 0);
  const FloatPacket time = (by_x ? remaining_x : remaining_y) / (by_x ? speed_x : speed_y);
  const FloatPacket drift = time * (by_x ? (north ? -speed_y : speed_y) : (west ? -speed_x : speed_x));

  const IntPacket link = fraction == NOT_FACES, twice_neighbour = flow >> 15 & 14;
  const IntPacket columns = link   ? ((IntPacket)STEPS_X >> twice_neighbour & 3) - 1
                            : by_x ? 1 - 2 * to_zero_or_one(west)
                                   : 0;
  const IntPacket rows = link   ? ((IntPacket)STEPS_Y >> twice_neighbour & 3) - 1
                         : by_x ? 0
                                : 1 - 2 * to_zero_or_one(north);
  const FloatPacket on_face = link ? link_position : clamp_to_cell((by_x ? v : u) + drift);
  const CellCrossing regular = {columns == 0  ? on_face
                                : columns > 0 ? (FloatPacket)1.0f
                                              : 0.0f,
                                rows == 0  ? on_face
                                : rows > 0 ? (FloatPacket)1.0f
                                           : 0.0f,
                                columns, rows, link ? 1.0f : time * X_FRACTION_ONE};

  const IntPacket crest = !link & ((flow & 0x7f7f0000) != 0);
  if (!is_any_set(crest)) return regular;
  const CellCrossing crest_crossing = cross_crest(flow, u, v);
  return (CellCrossing){crest ? crest_crossing.u : regular.u, crest ? crest_crossing.v : regular.v,
                        crest ? crest_crossing.columns : columns, crest ? crest_crossing.rows : rows,
                        crest ? crest_crossing.advances : regular.advances};
}
