#pragma once

#include <vector>

#include "channel_network.hpp"

namespace thalweg::sample {

/// The elevation of the south edge, in metres.
constexpr double base_level = 200;

struct Landscape {
  std::vector<float> elevations;  ///< Metres, in rows from the north.
  ChannelNetwork network;
};

/// Generates a landscape in steady state, whose channels obey stream power and whose hillslopes obey linear
/// diffusion. It shares no code with Thalweg's routing, so tests can use it as a reference.
Landscape generate_landscape(const LandscapeParameters& parameters);

}  // namespace thalweg::sample
