// Depths of water from the height above the nearest drainage.
#pragma once
#include "common/neighbours.cl"
#include "execution/strips.cl"

// NaN where `hand` is.
INLINE float get_inundation_depth(float stage, float hand) { return max_float(0, stage - hand); }

kernel void inundate_to_stage(Shape shape, global const float* hand, float stage, global float* depths) {
  EACH_CELL (shape) {
    depths[cell] = get_inundation_depth(stage, hand[cell]);
  }
}

// `stages` is indexed by the ids in `basins`.
kernel void inundate_basins(Shape shape, global const float* hand, global const int* basins,
                            global const float* stages, global float* depths) {
  EACH_CELL (shape) {
    depths[cell] = get_inundation_depth(stages[max(basins[cell], 0)], hand[cell]);
  }
}
