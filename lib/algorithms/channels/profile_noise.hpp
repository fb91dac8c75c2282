#pragma once

#include "algorithms/channels/profiles.hpp"

namespace thalweg {

/// The lag, in cells, of ProfileNoise::long_range.
inline constexpr std::int32_t long_noise_lag = 8;

/// Estimates the standard deviation of the raw elevations of the cells [first, last), from each one's height
/// above the chord in chi between the cells `lag` upstream and downstream. It uses the median, which steps
/// and knickpoints do not move. Returns 0 if the land among the cells has too few such chords.
double measure_profile_noise(const Network& network, const SpillableVector<ProfileCell>& cells,
                             std::int32_t first, std::int32_t last, std::int32_t lag);

/// The noise of the whole network, which is at least the rounding error of quantised heights.
ProfileNoise estimate_profile_noise(const Network& network, const SpillableVector<ProfileCell>& cells);

}  // namespace thalweg
