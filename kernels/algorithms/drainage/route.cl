// Builds the packed flow field from the heights and the flow directions.
#pragma once
#include "algorithms/drainage/descent.cl"

// The drop in metres across face k, or 0 where flow may not cross it. Flow enters another basin only where
// the water there stands strictly lower, which keeps the field free of cycles.
INLINE float get_open_drop(Shape shape, CellIndex cell, int k, float neighbour_height,
                           global const float* height, global const float* filled,
                           global const uint* basins) {
  const CellIndex neighbour = get_neighbour_index(shape, cell, k);
  const bool is_open =
      is_nan(height[neighbour]) | (basins[neighbour] == basins[cell]) | (filled[neighbour] < filled[cell]);
  return is_open ? max_float(height[cell] - neighbour_height, 0) : 0;
}

// a / (a + b), out of SIDE_ONE. A side with any flow is never rounded to zero.
INLINE int encode_side_fraction(float a, float b) {
  const int part = (int)(clamp_float(a / (a + b) * SIDE_ONE, 1, SIDE_ONE - 1) + 0.5f);
  return a == 0 ? 0 : b == 0 ? SIDE_ONE : part;
}

// Classifies each cell as a crest, a tube or a link (see flow.cl). It is a tube if every face that its
// gradient points at has a drop. Cells with the REVERSED flag are always links.
kernel void route_flow(Shape shape, global const Spacing* spacings, global const float* height,
                       global const uchar* cover, global const float* filled, global const uint* basins,
                       global const uchar* directions, global Flow* flows, global uchar* receivers) {
  const Spacing spacing = get_strip_spacing(shape, spacings);
  EACH_DATA_CELL (shape, height, (flows[cell] = OUTSIDE_FLOW, receivers[cell] = 0)) {
    const float z_east = get_height_across_face(shape, height, cell, EAST),
                z_west = get_height_across_face(shape, height, cell, WEST);
    const float z_south = get_height_across_face(shape, height, cell, SOUTH),
                z_north = get_height_across_face(shape, height, cell, NORTH);
    const float east = get_open_drop(shape, cell, EAST, z_east, height, filled, basins);
    const float west = get_open_drop(shape, cell, WEST, z_west, height, filled, basins);
    const float south = get_open_drop(shape, cell, SOUTH, z_south, height, filled, basins);
    const float north = get_open_drop(shape, cell, NORTH, z_north, height, filled, basins);

    // The ground gradient, in columns and rows, up to a common factor.
    const float aspect = spacing.dy / spacing.dx, fall_x = z_west - z_east, fall_y = z_north - z_south;
    const float u = fall_x * aspect - spacing.skew * fall_y, v = fall_y / aspect - spacing.skew * fall_x;
    const bool tube = ((u == 0) | ((u > 0 ? east : west) > 0)) & ((v == 0) | ((v > 0 ? south : north) > 0)) &
                      ((u != 0) | (v != 0));
    // A crest divides its flow in proportion to drop x face length / distance between centres.
    const bool crest = ((east > 0) & (west > 0)) | ((south > 0) & (north > 0));

    const float along_x = crest ? (east + west) * aspect : abs_float(u);
    const float along_y = crest ? (south + north) / aspect : abs_float(v);
    const uint x_fraction = (int)(clamp_float(along_x / (along_x + along_y), 0, 1) * X_FRACTION_ONE + 0.5f);
    const uint to_east = crest ? encode_side_fraction(east, west) : u > 0 ? SIDE_ONE : 0;
    const uint to_south = crest ? encode_side_fraction(south, north) : v > 0 ? SIDE_ONE : 0;

    const int direction = directions[cell];
    const Flow flow = (direction < FLAT) & (crest | tube) ? x_fraction | to_east << 16 | to_south << 24
                                                          : encode_flow_direction(direction & 15);
    flows[cell] = flow | (cover[cell] == COVER_HOLE ? HOLE_BIT : 0);

    uint inside_mask = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k)
      inside_mask |= (directions[get_neighbour_index(shape, cell, k)] != OUTSIDE) << k;
    receivers[cell] = get_outflow_mask(flow) & inside_mask;
  }
}

// Sets bit k for each neighbour k that has the cell among its receivers.
kernel void compute_donor_masks(Shape shape, global const uchar* receivers, global uchar* donors) {
  EACH_BYTE_CELL (shape) {
    uchar mask = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k)
      mask |= (receivers[get_neighbour_index(shape, cell, k)] >> get_opposite(k) & 1) << k;
    donors[cell] = mask;
  }
}
