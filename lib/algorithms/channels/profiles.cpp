#include "algorithms/channels/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/channels/profile_noise.hpp"
#include "algorithms/channels/profile_smoothing.hpp"

namespace thalweg {
namespace {

/// Moves the direct area of a lake's reaches to the last of them. The others keep only the area of their
/// inflows.
void merge_lake_basins(const Network& network, const SpillableVector<ReachProfile>& profiles) {
  const auto is_merged = [&](std::int64_t i) { return network.reaches[i].basin != i; };
  for (std::int64_t i = 0; i < std::ssize(profiles); ++i) {
    if (!is_merged(i)) continue;
    profiles[network.reaches[i].basin].basin_area += std::exchange(profiles[i].basin_area, 0);
    profiles[i].area = 0;
  }
  for (auto i = std::ssize(profiles) - 1; i >= 0; --i) {
    if (const auto downstream = network.reaches[i].downstream; downstream >= 0 && is_merged(downstream))
      profiles[downstream].area += profiles[i].area;
  }
}

/// Sets the distance and chi of the stem's cells from those of its junction.
void integrate_stem(const Network& network, const Stem& stem, ChannelProfile& profile) {
  const double cell_area = network.context.get_central_spacing().area;
  const auto junction = network.cells[stem.last - 1].next;
  ProfileCell sums = junction >= 0 ? profile.cells[junction] : ProfileCell{};
  for (auto i = stem.last - 1; i >= stem.first; --i) {
    const double length = network.cells[i].step_length;
    profile.cells[i].distance = sums.distance += length;
    profile.cells[i].chi = sums.chi +=
        length * std::pow(get_chi_area(profile, i, cell_area), -profile.concavity);
  }
}

/// A cell without a drop of its own, on a lake or at an outlet, takes the steepness of the cell upstream.
void set_stem_steepness(const Network& network, const Stem& stem, const SpillableVector<ProfileCell>& cells) {
  float steepness = 0;
  for (auto i = stem.first; i < stem.last; ++i) {
    if (const auto next = network.cells[i].next; next >= 0 && !is_on_lake(network, i)) {
      steepness =
          static_cast<float>((cells[i].elevation - cells[next].elevation) / (cells[i].chi - cells[next].chi));
    }
    cells[i].steepness = steepness;
  }
}

}  // namespace

SpillableVector<float> gather_raw_elevations(const Network& network, const Grid<float>& height) {
  auto elevations = network.context.make_vector<float>(network.cells.size());
  gather_cells(
      network.context, landscape_program, height, network.cells.size(),
      [&](std::size_t i) { return network.cells[i].cell; },
      [&](std::size_t i, float value) { elevations[i] = std::fmin(value, network.cells[i].level); });
  return elevations;
}

ChannelProfile compute_profile(const Network& network, const SpillableVector<float>& raw_elevations,
                               SpillableVector<Catchment> catchments, const ProfileSettings& settings) {
  ChannelProfile profile{.catchments = std::move(catchments),
                         .stems = list_stems(network),
                         .cells = network.context.generate_vector(
                             network.cells.size(),
                             [&](std::size_t i) { return ProfileCell{.raw_elevation = raw_elevations[i]}; }),
                         .concavity = settings.concavity};
  visit_stems_upstream(profile.stems, [&](const Stem& stem) { integrate_stem(network, stem, profile); });
  profile.noise = estimate_profile_noise(network, profile.cells);
  const double tolerance = 2 * profile.noise.short_range;
  visit_stems_upstream(profile.stems, [&](const Stem& stem) {
    smooth_stem(network, stem, tolerance, settings.minimum_slope, profile.cells);
    set_stem_steepness(network, stem, profile.cells);
  });
  return profile;
}

double get_end_elevation(const Network& network, const ChannelProfile& profile, const Reach& reach) {
  const auto next = network.cells[reach.last - 1].next;
  return profile.cells[next >= 0 ? next : reach.last - 1].elevation;
}

SpillableVector<ReachProfile> profile_reaches(const Network& network, const ChannelProfile& channel_profile) {
  const auto& catchments = channel_profile.catchments;
  const auto& cells = channel_profile.cells;
  auto profiles = network.context.generate_vector(network.reaches.size(), [&](std::size_t index) {
    const Reach& reach = network.reaches[index];
    ReachProfile profile{
        .area = catchments[reach.last - 1].area,
        .drop = cells[reach.first].elevation - get_end_elevation(network, channel_profile, reach),
        .chi = cells[reach.first].chi,
        .has_edge_inflow = catchments[reach.last - 1].has_edge_inflow};
    for (auto i = reach.first; i < reach.last; ++i) profile.basin_area += catchments[i].direct_area;
    const auto next = network.cells[reach.last - 1].next;
    profile.slope = profile.drop / reach.length;
    profile.steepness = profile.drop / (profile.chi - (next >= 0 ? cells[next].chi : 0));
    return profile;
  });
  merge_lake_basins(network, profiles);
  return profiles;
}

}  // namespace thalweg
