#pragma once

#include <vector>

#include "channel_network.hpp"

namespace thalweg::sample {

/// Returns the steady heights above base level, in rows from the north. They are fixed along `network` and on
/// the south edge. Elsewhere they solve ∇²z = -curvature or, without diffusion, have a uniform gradient.
std::vector<float> solve_surface(const ChannelNetwork& network, const LandscapeParameters& parameters);

/// Returns the area of that surface, in m², that drains straight to each vertex of `network`.
std::vector<double> measure_inflow_areas(const ChannelNetwork& network,
                                         const LandscapeParameters& parameters);

}  // namespace thalweg::sample
