#pragma once

#include <limits>

#include "algorithms/channels/profiles.hpp"

namespace thalweg {

/// A concavity with its 95 % confidence interval. The values are NaN if there are too few tributaries.
struct ConcavityFit {
  double value = std::numeric_limits<double>::quiet_NaN();
  double lower_bound = value;
  double upper_bound = value;
  std::int32_t tributary_count = 0;
};

struct ConcavityFits {
  ConcavityFit dem;
  std::vector<ConcavityFit> basins;
};

/// Fits the concavity that makes tributaries collinear with their parents in the chi plot, for the whole
/// network and for the basin of each stem in `trunks`.
///
/// A tributary and its parent gain the same chi between their junction and any one elevation at only one
/// concavity. The fit is the weighted median of these concavities, rounded to three decimals. It assumes no
/// shape of the profile, so knickpoints that have travelled up both branches do not bias it. It reads the
/// filled elevations, since the smoothed ones depend on the concavity.
ConcavityFits fit_concavity(const Network& network, const ChannelProfile& profile,
                            std::span<const std::int32_t> trunks);

}  // namespace thalweg
