// Jitter displaces a particle along the face that it has just reached, so that a line's lateral standard
// deviation is jitter x sqrt(cells travelled) / 3. The particle may pass the face's end only into a strictly
// lower cell. Heights never rise along the flow, so that cannot create a loop.
#pragma once
#include "algorithms/streamlines/crossing.cl"

// A cell's jitter code has 10 bits: the maximum offset in units of 1 / JITTER_ONE cell, and three flags.
enum {
  JITTER_ONE = 64,
  JITTER_OFFSET_MASK = 127,
  JITTER_ON_X_FACE = 128,
  JITTER_PAST_LOW_END = 256,
  JITTER_PAST_HIGH_END = 512
};
#define STEP_CODE_BITS 10

// Returns the cell's jitter code. `height_sign` is -1 if the flow runs uphill, and otherwise 1.
INLINE uint encode_jitter(Shape shape, CellIndex cell, Flow flow, Spacing spacing, global const float* height,
                          float height_sign) {
  if (!is_tube(flow)) return 0;
  // Only the face with the larger drop has lower ground beyond both of its ends.
  const float east = get_x_fraction(flow) * spacing.dx, south = (1 - get_x_fraction(flow)) * spacing.dy;
  const bool x_face = east * spacing.dx >= south * spacing.dy;
  const int face = x_face ? (get_east_part(flow) ? EAST : WEST) : (get_south_part(flow) ? SOUTH : NORTH);
  const CellIndex next_cell = get_neighbour_index(shape, cell, face), lateral = x_face ? shape.pitch : 1;

  // An offset of up to h cells adds a variance of (h x width x cosine)^2 / 3, once per depth / cosine metres.
  const float width = x_face ? spacing.dy : spacing.dx, depth = x_face ? spacing.dx : spacing.dy;
  const float cosine = (x_face ? east : south) / sqrt(east * east + south * south);
  const float max_offset = sqrt(sqrt(spacing.area) * depth / (3 * cosine)) / (width * cosine);
  return (uint)min_float(max_offset * JITTER_ONE + 0.5f, JITTER_OFFSET_MASK) |
         (x_face ? JITTER_ON_X_FACE : 0) |
         (height_sign * height[next_cell - lateral] < height_sign * height[cell] ? JITTER_PAST_LOW_END : 0) |
         (height_sign * height[next_cell + lateral] < height_sign * height[cell] ? JITTER_PAST_HIGH_END : 0);
}

// `random` is uniform from 0 to 1. The offset has the same limit in both directions, so that it has no bias.
INLINE CellCrossing apply_jitter(CellCrossing crossing, IntPacket step_code, float jitter,
                                 FloatPacket random) {
  const IntPacket x_face = (step_code & JITTER_ON_X_FACE) != 0;
  const FloatPacket position = x_face ? crossing.v : crossing.u;
  const FloatPacket clearance = min_packet((step_code & JITTER_PAST_LOW_END) != 0 ? 1.0f : position,
                                           (step_code & JITTER_PAST_HIGH_END) != 0 ? 1.0f : 1.0f - position);
  const FloatPacket max_offset =
      min_packet(to_floats(step_code & JITTER_OFFSET_MASK) * (jitter / JITTER_ONE), clearance);
  const IntPacket on_face = (x_face ? crossing.columns : crossing.rows) != 0;
  const FloatPacket displaced = on_face ? position + max_offset * (2.0f * random - 1.0f) : position;
  const IntPacket extra_offset = to_zero_or_one(displaced > 1.0f) - to_zero_or_one(displaced < 0.0f);
  return (CellCrossing){x_face ? crossing.u : displaced, x_face ? displaced : crossing.v,
                        x_face ? crossing.columns : crossing.columns + extra_offset,
                        x_face ? crossing.rows + extra_offset : crossing.rows, crossing.advances};
}

// A counter-based generator: the value depends on the counter alone. The constants are MurmurHash3's.
#define HASH_FIRST_ROUND(bits) ((((bits) ^ (bits) >> 16) * 0x85ebca6bU))
INLINE uint hash_uint(uint bits) {
  bits = HASH_FIRST_ROUND(bits);
  bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
  return bits ^ bits >> 16;
}
INLINE FloatPacket get_random_fraction(UintPacket counter) {
  const UintPacket bits = HASH_FIRST_ROUND(counter);
  return to_floats(bits_as_ints((bits ^ bits >> 13) * 0xc2b2ae35U >> 8)) * 0x1p-24f;
}
