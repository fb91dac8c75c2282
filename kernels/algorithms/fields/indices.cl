// Indices of specific area and slope.
#pragma once
#include "common/neighbours.cl"
#include "execution/strips.cl"

kernel void compute_wetness_from_slope(Shape shape, global const float* specific, global const float* slope,
                                       float minimum_slope, global float* index) {
  EACH_CELL (shape) {
    index[cell] = log(specific[cell] / max_float(slope[cell], minimum_slope));
  }
}

// Moore and Burch (1986). The constants are the length in metres and the sine of the slope of the standard
// erosion plot.
kernel void compute_ls_factor(Shape shape, global const float* specific, global const float* slope,
                              global float* factor) {
  EACH_CELL (shape) {
    const float sine = slope[cell] / sqrt(1 + slope[cell] * slope[cell]);
    factor[cell] = pow(specific[cell] / 22.13f, 0.4f) * pow(sine / 0.0896f, 1.3f);
  }
}
