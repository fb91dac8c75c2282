#pragma once

#include "algorithms/channels/network.hpp"

namespace thalweg {

/// A cell of a water body, or of a closed basin's floor, that has a land neighbour and is off the network.
/// Hillslopes end there, as they do at a channel.
///
/// The water cells beside a path of the network are listed too, with a `direction` toward it, so that flow on
/// water can neither cross a path nor run parallel to it.
struct ShoreCell {
  CellIndex cell = 0;
  std::int32_t direction = -1;  ///< The neighbour that it drains to, or -1 if flow ends or leaves the data.
  std::int32_t water_body_id = 0;  ///< 0 for a dry floor.
  /// The drainage target at which its flow goes on to meet the network, or 0 if it never does.
  std::int32_t channel_target = 0;
};

/// Sets the cells of lakes and rivers in `grid` to 0.
void clear_inland_water(const Network& network, const Grid<float>& grid);

/// Lists the shore cells in storage order, without their `channel_target`. `targets` must be nonzero exactly
/// on the network.
SpillableVector<ShoreCell> find_shores(const FlowField& field, const Network& network,
                                       const Grid<std::int32_t>& targets);

/// Sets each `channel_target` from the finished grid of drainage targets.
void resolve_channel_targets(const Network& network, const Grid<std::int32_t>& targets,
                             const SpillableVector<ShoreCell>& shores);

/// The level of the water or of the floor at each shore cell, in metres.
SpillableVector<float> get_shore_levels(const Drainage& drainage, const SpillableVector<ShoreCell>& shores);

}  // namespace thalweg
