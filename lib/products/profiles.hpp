#pragma once

#include "algorithms/channels/long_profiles.hpp"
#include "io/common/georeference.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

/// The long profile of channel_stage, at the reference concavity that the user set or had fitted.
extern const Stage<ChannelProfile> channel_profile_stage;

/// The vertex of channel cell `index`, at its smoothed elevation.
inline GridPoint get_profile_vertex(const Network& network, const ChannelProfile& profile,
                                    std::int32_t index) {
  const Vertex position = network.cells[index].position;
  return {position.x, position.y, profile.cells[index].elevation};
}

/// The long profiles of the largest basins, thinned to the resolution of a figure.
struct ReportedProfiles {
  std::vector<std::int32_t> trunks;  ///< Indices in ChannelProfile::stems.
  std::vector<std::vector<LongProfile>> basins;
};

ReportedProfiles select_reported_profiles(const Network& network, const ChannelProfile& profile);
void report_long_profiles(StageContext& stage, const Network& network, const ChannelProfile& profile,
                          const ReportedProfiles& reported);

std::vector<ProductDefinition> define_profiles_products();

}  // namespace thalweg
