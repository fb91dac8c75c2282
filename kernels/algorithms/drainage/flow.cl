// The flow field of lib/algorithms/drainage/flow.hpp, packed into 32 bits for each cell.
//
// Geometry is in index space, where a cell is the unit square and a streamline is still straight.
//   A tube leaves through one or two adjacent faces, along get_flow_step().
//   A crest drains through both faces of an axis, in the fractions of get_face_fraction().
//   A link drains to one neighbour, through a corner where that is diagonal.
//   Sinks, sea and outside cells drain nowhere.
//
// Bits 0-14 hold the fraction that leaves east or west, out of X_FRACTION_ONE. Bit 15 marks a hole. Bits
// 16-23 hold the eastward part of that fraction and bits 24-31 the southward part of the remainder, both out
// of SIDE_ONE. If bits 0-14 are NOT_FACES, bits 16-23 hold a flow direction instead; see flow.h.
#pragma once
#include "algorithms/drainage/flow.h"
#include "common/neighbours.cl"
#include "execution/strips.cl"

typedef uint Flow;

#define X_FRACTION_ONE 32766
#define SIDE_ONE 128

INLINE Flow encode_flow_direction(int code) { return NOT_FACES | code << 16; }
INLINE bool uses_faces(Flow flow) { return (flow & NOT_FACES) != NOT_FACES; }
INLINE int get_flow_direction(Flow flow) { return flow >> 16 & 0xff; }
INLINE bool is_link(Flow flow) { return !uses_faces(flow) & (get_flow_direction(flow) < FLAT); }
INLINE bool is_terminal(Flow flow) { return !uses_faces(flow) & (get_flow_direction(flow) >= FLAT); }
INLINE bool is_crest(Flow flow) { return uses_faces(flow) & ((flow & 0x7f7f0000) != 0); }
INLINE bool is_tube(Flow flow) { return uses_faces(flow) & ((flow & 0x7f7f0000) == 0); }
INLINE bool is_outside(Flow flow) { return flow == OUTSIDE_FLOW; }
// No sweep visits the cells outside the data, so their results are undefined.
#define SWEEP_SKIPPED_CELLS flows, OUTSIDE_FLOW

INLINE float get_x_fraction(Flow flow) { return (float)(flow & NOT_FACES) / X_FRACTION_ONE; }
INLINE int get_east_part(Flow flow) { return flow >> 16 & 0xff; }
INLINE int get_south_part(Flow flow) { return flow >> 24; }

// The face on each axis that takes more of the flow.
INLINE int get_main_x_face(Flow flow) { return 2 * get_east_part(flow) >= SIDE_ONE ? EAST : WEST; }
INLINE int get_main_y_face(Flow flow) { return 2 * get_south_part(flow) >= SIDE_ONE ? SOUTH : NORTH; }

// The face on `axis` through which a tube's flow enters. Most donors lie beyond those two faces.
INLINE int get_upstream_face(Flow flow, int axis) {
  return axis ? (get_south_part(flow) == 0 ? SOUTH : NORTH) : get_east_part(flow) == 0 ? EAST : WEST;
}

// The offset of the neighbour beyond that face if it is one of `donors`, and otherwise 0.
INLINE int get_upstream_donor_offset(int pitch, Flow flow, uint donors, int axis) {
  const int k = get_upstream_face(flow, axis), step = axis ? pitch : 1;
  return donors >> k & 1 ? (k < WEST ? step : -step) : 0;
}

INLINE uint remove_upstream_donors(Flow flow, uint donors) {
  return donors & ~(1 << get_upstream_face(flow, 0) | 1 << get_upstream_face(flow, 1));
}

// Bit k is set for each neighbour k that the cell drains to, including those outside the data.
INLINE uint get_outflow_mask(Flow flow) {
  const int x_fraction = flow & NOT_FACES, east = get_east_part(flow), south = get_south_part(flow);
  const uint along_x = (east > 0) << EAST | (east < SIDE_ONE) << WEST;
  const uint along_y = (south > 0) << SOUTH | (south < SIDE_ONE) << NORTH;
  const uint faces = (x_fraction > 0 ? along_x : 0) | (x_fraction < X_FRACTION_ONE ? along_y : 0);
  return uses_faces(flow) ? faces : 1 << (get_flow_direction(flow) & 15) & 0xff;
}

// The fraction of a uniform flow that goes to neighbour k, which must be one that the cell drains to.
INLINE float get_face_fraction(Flow flow, int k) {
  const bool along_y = k & 2;
  const float side = (float)(along_y ? get_south_part(flow) : get_east_part(flow)) / SIDE_ONE;
  const float axis = along_y ? 1 - get_x_fraction(flow) : get_x_fraction(flow);
  return uses_faces(flow) ? axis * (k & 4 ? 1 - side : side) : 1;
}

// The mean step of a uniform flow, in columns and rows. For a tube it is the direction, with |x| + |y| = 1.
INLINE float get_flow_step_x(Flow flow) {
  const float faces = get_x_fraction(flow) * ((float)get_east_part(flow) * (2.0f / SIDE_ONE) - 1);
  return uses_faces(flow) ? faces : is_link(flow) ? get_step_x(get_flow_direction(flow) & 7) : 0;
}
INLINE float get_flow_step_y(Flow flow) {
  const float faces = (1 - get_x_fraction(flow)) * ((float)get_south_part(flow) * (2.0f / SIDE_ONE) - 1);
  return uses_faces(flow) ? faces : is_link(flow) ? get_step_y(get_flow_direction(flow) & 7) : 0;
}
INLINE float2 get_flow_step(Flow flow) { return (float2)(get_flow_step_x(flow), get_flow_step_y(flow)); }

// Metres that the flow advances for each cell that it visits. In a tube this is the mean chord.
INLINE float get_flow_advance(Flow flow, Spacing spacing) {
  const bool crest = is_crest(flow);
  return get_ground_distance(spacing, crest ? get_x_fraction(flow) : get_flow_step_x(flow),
                             crest ? 1 - get_x_fraction(flow) : get_flow_step_y(flow));
}
