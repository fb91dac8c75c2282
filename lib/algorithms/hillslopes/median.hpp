#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "grid/grid_context.hpp"
#include "platform/quantile.hpp"

namespace thalweg {

/// The median of `get_value(item)` over `items`, ignoring NaN. It is NaN if no value remains.
template <class Range, class GetValue>
double find_median(const GridContext& context, const Range& items, const GetValue& get_value) {
  auto values = context.make_vector<double>();
  for (const auto& item : items) {
    if (const double value = std::invoke(get_value, item); !std::isnan(value)) values.push_back(value);
  }
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  const auto middle = select_quantile(values, 0.5);
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace thalweg
