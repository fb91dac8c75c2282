#pragma once

#include "algorithms/channels/network.hpp"

namespace thalweg {

/// The least sum of `slope` times distance, in metres, along any path of eight-connected cells to a channel
/// or a water body (Murphy et al. 2007). NaN on the sea, and where there is no such path.
Grid<float> compute_depth_to_water(const FlowField& field, const Network& network, const Grid<float>& slope,
                                   const Progress& progress = ignore_progress);

}  // namespace thalweg
