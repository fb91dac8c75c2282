// The steps before and after the search in lib/algorithms/channels/depth_to_water.cpp.
#pragma once
#include "algorithms/drainage/flow.cl"

kernel void initialize_water_depths(Shape shape, global const Flow* flows, global float* depths) {
  EACH_CELL (shape) {
    depths[cell] = flows[cell] == encode_flow_direction(SEA) ? 0 : INFINITY;
  }
}

kernel void mask_water_depths(Shape shape, global const Flow* flows, global float* depths) {
  EACH_CELL (shape) {
    const Flow flow = flows[cell];
    const float depth = depths[cell];
    depths[cell] = has_data(flow) & (flow != encode_flow_direction(SEA)) & (depth < INFINITY) ? depth : NAN;
  }
}
