#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace thalweg {

/// Partitions `values` at the one that has `fraction` of them below it, and returns an iterator to that one.
/// `values` must not be empty, and `fraction` must be below 1.
auto select_quantile(auto& values, double fraction) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(std::size(values)));
  std::nth_element(values.begin(), nth, values.end());
  return nth;
}

}  // namespace thalweg
