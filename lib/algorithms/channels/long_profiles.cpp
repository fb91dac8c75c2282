#include "algorithms/channels/long_profiles.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg {
namespace {

LongProfile thin_stem(const Network& network, const ChannelProfile& profile, const Stem& stem,
                      const LongProfileLimits& limits) {
  LongProfile thinned{.knickpoints = find_stem_knickpoints(network, profile, stem)};
  std::ranges::stable_sort(thinned.knickpoints, std::greater{}, &Knickpoint::significance);
  thinned.knickpoints.resize(std::min(thinned.knickpoints.size(), limits.knickpoint_count));

  // Points are evenly spaced along the curve in a square plot, so that steep parts get as many as long ones.
  const ProfileCell& mouth = profile.cells[stem.last - 1];
  const ProfileCell& head = profile.cells[stem.first];
  const auto get_fraction = [&](const ProfileCell& cell, double ProfileCell::*value) {
    return head.*value > mouth.*value ? (cell.*value - mouth.*value) / (head.*value - mouth.*value) : 0;
  };
  const auto point_count = stem.parent < 0 ? limits.trunk_point_count : limits.tributary_point_count;
  if (stem.parent >= 0) thinned.indices.push_back(network.cells[stem.last - 1].next);
  double previous_interval = -1;
  for (auto i = stem.last - 1; i >= stem.first; --i) {
    const double interval = std::floor((get_fraction(profile.cells[i], &ProfileCell::distance) +
                                        get_fraction(profile.cells[i], &ProfileCell::elevation)) /
                                       2 * (point_count - 2));
    if (interval > previous_interval || i == stem.first || stem.last - stem.first < point_count ||
        std::ranges::contains(thinned.knickpoints, i, &Knickpoint::index))
      thinned.indices.push_back(i);
    previous_interval = interval;
  }
  return thinned;
}

}  // namespace

std::vector<std::vector<LongProfile>> select_long_profiles(const Network& network,
                                                           const ChannelProfile& profile,
                                                           std::span<const std::int32_t> trunks,
                                                           const LongProfileLimits& limits) {
  const auto stem_indices = select_main_stems(profile.stems, profile.catchments, trunks, limits.stem_count);
  std::vector<std::vector<LongProfile>> basins(trunks.size());
  parallel_for_each(std::ssize(basins), [&](std::int64_t i) {
    for (const auto index : stem_indices[i])
      basins[i].push_back(thin_stem(network, profile, profile.stems[index], limits));
  });
  return basins;
}

}  // namespace thalweg
