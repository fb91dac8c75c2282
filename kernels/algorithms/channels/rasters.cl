// Completes the rasters that lib/algorithms/channels/rasters.cpp draws from the network.
#pragma once
#include "algorithms/drainage/flow.cl"

// Sets `values` to 255 wherever the DEM has no data.
kernel void mask_nodata_bytes(Shape shape, global const Flow* flows, global uchar* values) {
  EACH_CELL (shape) {
    const uchar value = values[cell];
    values[cell] = has_data(flows[cell]) ? value : 255;
  }
}

// Gives each cell off the network the D8 code that is nearest to its flow direction. A diagonal is used only
// where it replaces two steps that the flow really takes, so the codes cannot form a cycle. It never skips a
// channel cell.
kernel void compute_d8_links(Shape shape, global const Flow* flows, global const uchar* receivers,
                             global const uchar* channel_links, global uchar* links) {
  EACH_CELL (shape) {
    const Flow flow = flows[cell];
    const int x_face = get_main_x_face(flow), y_face = get_main_y_face(flow);
    const float x_fraction = get_face_fraction(flow, x_face), y_fraction = get_face_fraction(flow, y_face);
    const CellIndex x_neighbour = get_neighbour_index(shape, cell, x_face),
                    y_neighbour = get_neighbour_index(shape, cell, y_face);
    const bool is_diagonal =
        min_float(x_fraction, y_fraction) > tan(M_PI_F / 8) * max_float(x_fraction, y_fraction) &&
        (receivers[x_neighbour] >> y_face & 1 || receivers[y_neighbour] >> x_face & 1) &&
        !channel_links[x_neighbour] && !channel_links[y_neighbour];
    const int corner = y_face + ((x_face == EAST) == (y_face == SOUTH) ? -1 : 1);
    const uint code = uses_faces(flow) ? 1 << (is_diagonal               ? corner
                                               : x_fraction > y_fraction ? x_face
                                                                         : y_face)
                                       : get_outflow_mask(flow);
    links[cell] = !has_data(flow) ? 255 : channel_links[cell] ? channel_links[cell] : code;
  }
}
