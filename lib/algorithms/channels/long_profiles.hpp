#pragma once

#include "algorithms/channels/knickpoints.hpp"

namespace thalweg {

/// The limits on the size of the long profiles.
struct LongProfileLimits {
  std::size_t stem_count;              ///< In each basin, with the trunk.
  std::int32_t trunk_point_count;      ///< Without knickpoints.
  std::int32_t tributary_point_count;  ///< Without knickpoints.
  std::size_t knickpoint_count;        ///< On each stem; the most significant are kept.
};

/// A stem, thinned for plotting.
struct LongProfile {
  /// Indices in Network::cells, upstream from the junction or the outlet to the head, with the knickpoints.
  std::vector<std::int32_t> indices;
  std::vector<Knickpoint> knickpoints;  ///< In descending order of significance.
};

/// Returns the long profiles of the main stems of the basin of each stem in `trunks`, as select_main_stems()
/// orders them.
std::vector<std::vector<LongProfile>> select_long_profiles(const Network& network,
                                                           const ChannelProfile& profile,
                                                           std::span<const std::int32_t> trunks,
                                                           const LongProfileLimits& limits);

}  // namespace thalweg
