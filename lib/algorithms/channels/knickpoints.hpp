#pragma once

#include "algorithms/channels/profiles.hpp"

namespace thalweg {

/// A point below which a channel is abruptly steeper: a break of slope, or the lip of a step.
struct Knickpoint {
  std::int32_t index = 0;  ///< In Network::cells.
  double upper_steepness = 0;
  double lower_steepness = 0;
  /// Metres by which the steep segment below falls farther than it would at `upper_steepness`.
  double height = 0;
  /// Its height above the chord between the far ends of the two segments, in standard deviations of the
  /// noise.
  double significance = 0;
};

/// Returns the stem's knickpoints, from upstream to downstream. Those are the convex vertices of a piecewise
/// linear fit to the chi plot of each stretch of land.
std::vector<Knickpoint> find_stem_knickpoints(const Network& network, const ChannelProfile& profile,
                                              const Stem& stem);

/// Returns the knickpoints of all stems, in the order of their cells.
SpillableVector<Knickpoint> find_knickpoints(const Network& network, const ChannelProfile& profile);

}  // namespace thalweg
