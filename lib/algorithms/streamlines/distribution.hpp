#pragma once

#include <vector>

#include "algorithms/channels/network.hpp"

namespace thalweg {

/// The cells whose streamline density and mean length, both in metres, lie in [min, max).
struct DistributionBin {
  double min_density = 0;
  double max_density = 0;
  double min_length = 0;
  double max_length = 0;
  std::int64_t cell_count = 0;
  std::int64_t channel_cell_count = 0;
  std::int64_t head_count = 0;
};

/// The joint histogram of `density` and `length` over the cells of COVER_LAND where both are positive, with
/// ten bins in each decade. Returns the bins that are not empty, by density and then by length.
std::vector<DistributionBin> bin_streamlines(const Grid<float>& density, const Grid<float>& length,
                                             const Grid<std::uint8_t>& cover, const Network& network);

}  // namespace thalweg
