#pragma once

#include <format>
#include <string>

namespace thalweg {

/// Formats `area`, in square metres, for a notice.
inline std::string format_area(double area) {
  return area < 1e6 ? std::format("{:.0f} m2", area) : std::format("{:.1f} km2", area / 1e6);
}

}  // namespace thalweg
