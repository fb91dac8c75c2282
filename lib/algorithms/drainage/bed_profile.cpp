#include "algorithms/drainage/bed_profile.hpp"

#include <algorithm>
#include <optional>

#include "algorithms/drainage/cuts.hpp"

namespace thalweg {
namespace {

/// A rise along a line that is no longer than both of these is a bank, whatever its shape.
constexpr double short_bank_metres = 40;
constexpr double short_bank_step_count = 3;
/// A pit's wall is this many times as steep as the profile after the pit, or has this slope.
constexpr std::ptrdiff_t min_wall_steepness_ratio = 2;
constexpr double min_wall_slope = 1.0 / 3;

/// A level up to which the low point before `rise` is a pit, if it is one. `upstream` never rises, and ends
/// at the low point. Slopes are compared in bands of height, each half as high as the one above.
std::optional<float> find_pit_level(std::span<const float> upstream, std::span<const float> rise,
                                    double step_length) {
  if (static_cast<double>(rise.size()) <= std::max(short_bank_metres / step_length, short_bank_step_count))
    return std::nullopt;
  const float floor = upstream.back();
  for (float band_top = std::ranges::max(rise) - floor; band_top > min_cut_relief; band_top /= 2) {
    const float top = floor + band_top;
    const float bottom = floor + band_top / 2;
    if (upstream.front() < top || bottom == floor) continue;
    const auto find_upstream_crossing = [&](float level) {
      return std::ranges::partition_point(upstream, [level](float height) { return height >= level; });
    };
    const auto find_last_crossing = [&](float level) {
      return std::ranges::find_last_if(rise, [level](float height) { return height >= level; }).begin();
    };
    const auto wall_top = find_upstream_crossing(top) - 1;
    const auto wall_foot = find_upstream_crossing(bottom);
    const auto wall_step_count = wall_foot - wall_top;
    if (min_wall_steepness_ratio * wall_step_count <= find_last_crossing(bottom) - find_last_crossing(top) ||
        *wall_top - *wall_foot >= min_wall_slope * step_length * static_cast<double>(wall_step_count))
      return bottom;
  }
  return std::nullopt;
}

}  // namespace

std::vector<float> compute_bed_profile(std::vector<float> heights, double step_length) {
  // Anything below the profile's end is a pit.
  for (float& height : heights) height = std::max(height, heights.back());
  for (std::size_t low = 0; low + 1 < heights.size();) {
    std::size_t end = low + 1;
    while (heights[end] > heights[low]) ++end;
    const std::span rise = std::span(heights).subspan(low + 1, end - low - 1);
    const auto level = find_pit_level(std::span(heights).first(low + 1), rise, step_length);
    if (!level) {
      std::ranges::fill(rise, heights[low]);
      low = end;
      continue;
    }
    for (auto i = low; heights[i] < *level; --i) heights[i] = *level;
    while (heights[low + 1] < *level) heights[++low] = *level;
  }
  return heights;
}

}  // namespace thalweg
