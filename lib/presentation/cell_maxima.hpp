#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace thalweg {

/// Returns the greater value, or the valid one if the other is nodata.
template <class T>
T get_valid_maximum(T first, T second) {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    // Adding 1 wraps the nodata value 255 to 0, below every valid value.
    return static_cast<T>(std::max(static_cast<T>(first + 1), static_cast<T>(second + 1)) - 1);
  } else if constexpr (std::is_integral_v<T>) {
    return std::max(first, second);
  } else {
    const T greater = second > first ? second : first;
    return std::isnan(first) ? second : greater;
  }
}

}  // namespace thalweg
