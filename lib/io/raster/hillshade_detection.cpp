#include "io/raster/hillshade_detection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace thalweg {
namespace {

/// Directions are 15° apart, over half a turn.
constexpr int line_direction_count = 12;
/// The half-length of a line, in multiples of the distance to the two lines beside it.
constexpr int line_aspect_ratio = 12;
using DirectionalAmplitudes = std::array<double, line_direction_count>;

/// Returns the distance between sampled cells, which limits them to about 300 on the shorter side.
int get_sampling_stride(const Shape& shape) {
  return 1 + std::min(shape.column_count, shape.row_count) / 300;
}

/// Returns the mean absolute difference between the values `lag` cells apart in a row or a column.
double compute_mean_difference(const Shape& shape, const HostView<float>& values, int lag) {
  double sum = 0;
  double count = 0;
  const int stride = get_sampling_stride(shape);
  for (int y = 0; y + lag < shape.row_count; y += stride) {
    for (int x = 0; x + lag < shape.column_count; x += stride) {
      const float value = values[shape.get_index(x, y)];
      const float difference = std::abs(values[shape.get_index(x + lag, y)] - value) +
                               std::abs(values[shape.get_index(x, y + lag)] - value);
      if (std::isnan(difference)) continue;
      sum += difference;
      count += 2;
    }
  }
  return sum / count;
}

/// Returns whether most sampled values are from `min_value` up, and most are up to `max_value`.
bool is_median_between(const Shape& shape, const HostView<float>& values, double min_value,
                       double max_value) {
  std::int64_t below_count = 0;
  std::int64_t above_count = 0;
  std::int64_t count = 0;
  const int stride = get_sampling_stride(shape);
  for (int y = 0; y < shape.row_count; y += stride) {
    for (int x = 0; x < shape.column_count; x += stride) {
      const float value = values[shape.get_index(x, y)];
      below_count += value < min_value ? 1 : 0;
      above_count += value > max_value ? 1 : 0;
      count += std::isnan(value) ? 0 : 1;
    }
  }
  return 2 * std::max(below_count, above_count) < count;
}

/// Returns whether the first and last rows are nodata and their neighbours are not, as a 3 x 3 filter such as
/// gdaldem's leaves them.
bool has_filter_border(const Shape& shape, const HostView<float>& values) {
  const auto is_empty = [&](int y) {
    return std::ranges::all_of(values.subspan(shape.get_index(0, y), shape.column_count),
                               [](float value) { return std::isnan(value); });
  };
  return is_empty(0) && !is_empty(1) && is_empty(shape.row_count - 1) && !is_empty(shape.row_count - 2);
}

double interpolate_bilinearly(const Shape& shape, const HostView<float>& values, double x, double y) {
  const CellIndex cell = shape.get_index(static_cast<int>(x), static_cast<int>(y));
  const double u = x - std::floor(x);
  const double v = y - std::floor(y);
  return (1 - v) * ((1 - u) * values[cell] + u * values[cell + 1]) +
         v * ((1 - u) * values[cell + shape.pitch] + u * values[cell + shape.pitch + 1]);
}

/// Returns, for each direction, the sum along a line through (x, y) of the second difference across it at
/// `lag` cells, under a Hann window. It is the amplitude of the ridges that run in that direction.
DirectionalAmplitudes measure_ridge_amplitudes(const Shape& shape, const HostView<float>& values, int x,
                                               int y, int lag) {
  DirectionalAmplitudes amplitudes{};
  for (int direction = 0; direction < line_direction_count; ++direction) {
    const double step_x = lag * std::cos(std::numbers::pi * direction / line_direction_count);
    const double step_y = lag * std::sin(std::numbers::pi * direction / line_direction_count);
    double sum = 0;
    for (int i = -2 * line_aspect_ratio; i <= 2 * line_aspect_ratio; ++i) {
      const auto sample = [&](int side) {
        return interpolate_bilinearly(shape, values, x + step_x * i / 2 - step_y * side,
                                      y + step_y * i / 2 + step_x * side);
      };
      sum += (1 + std::cos(std::numbers::pi * i / (2 * line_aspect_ratio + 1))) *
             (sample(-1) - 2 * sample(0) + sample(1));
    }
    amplitudes.at(direction) = std::abs(sum);
  }
  return amplitudes;
}

/// A hillshade is a derivative toward the sun, so it hides the ridges that run that way: its amplitude has a
/// narrow minimum in that one direction. Terrain with a grain has a broad minimum instead.
bool has_directional_null(const Shape& shape, const HostView<float>& values, int lag) {
  constexpr int lattice_size = 16;
  // On real DEMs the ratio is at least 0.7, and on their hillshades mostly 0.2 to 0.5.
  constexpr double max_null_ratio = 0.55;
  // Below this, the raster is almost constant in one direction, and could be a derivative or not.
  constexpr double min_isotropy = 0.25;
  const int margin = (line_aspect_ratio + 1) * lag + 1;
  if (std::min(shape.column_count, shape.row_count) < 6 * margin) return false;

  DirectionalAmplitudes totals{};
  int point_count = 0;
  for (int i = 0; i < lattice_size * lattice_size; ++i) {
    const int x = margin + (shape.column_count - 1 - 2 * margin) * (i % lattice_size) / (lattice_size - 1);
    const int y = margin + (shape.row_count - 1 - 2 * margin) * (i / lattice_size) / (lattice_size - 1);
    const auto amplitudes = measure_ridge_amplitudes(shape, values, x, y, lag);
    if (std::ranges::any_of(amplitudes, [](double amplitude) { return std::isnan(amplitude); })) continue;
    std::ranges::transform(totals, amplitudes, totals.begin(), std::plus{});
    ++point_count;
  }
  if (4 * point_count < lattice_size * lattice_size) return false;

  std::ranges::rotate(totals, std::ranges::min_element(totals));
  // These directions are at least 45° from the minimum.
  const auto [min_other, max_other] =
      std::ranges::minmax(std::span(totals).subspan(3, line_direction_count - 5));
  const double isotropy = min_other / max_other;
  // An isotropic surface with a power-law spectrum, stretched by any factor, has a ratio above its isotropy.
  return isotropy > min_isotropy && totals.front() / min_other < std::min(max_null_ratio, isotropy);
}

}  // namespace

bool looks_like_hillshade(const GridContext& context, const HostView<float>& heights, float max_height,
                          double metres_per_unit) {
  const Shape& shape = context.shape();
  const double max_value = max_height / metres_per_unit;
  if (std::min(shape.column_count, shape.row_count) < 30 || max_value < 180 || max_value > 255.5)
    return false;

  // Images decorrelate within a few cells, but so do coarse DEMs, whose mean gradient is far below 1.
  const double adjacent_difference = compute_mean_difference(shape, heights, 1);
  const bool is_rough = compute_mean_difference(shape, heights, 4) < 3 * adjacent_difference;
  if (is_rough && adjacent_difference > std::sqrt(context.get_central_spacing().area)) return true;

  // Level ground has the value 255 sin(sun elevation), which is 180 at the usual 45°.
  if (!is_median_between(shape, heights, 100 * metres_per_unit, 200 * metres_per_unit)) return false;
  return (is_rough && has_filter_border(shape, heights)) ||
         std::ranges::any_of(std::array{2, 4, 8, 16},
                             [&](int lag) { return has_directional_null(shape, heights, lag); });
}

}  // namespace thalweg
