#include "algorithms/channels/profile_noise.hpp"

#include <algorithm>
#include <cmath>

#include "platform/quantile.hpp"

namespace thalweg {
namespace {

/// Medians are taken of this many evenly spaced cells at most.
constexpr std::int32_t max_noise_sample_count = 4096;

/// Whether the cells from `first` to `last`, inclusive, are consecutive on one stem and on land.
bool is_land_run(const Network& network, std::int32_t first, std::int32_t last) {
  for (auto i = first; i <= last; ++i) {
    if (network.cells[i].water_body_id != 0 || (i < last && network.cells[i].next != i + 1)) return false;
  }
  return true;
}

/// Returns the step in metres to which heights were rounded, or 0. On a gentle river most chords then lie on
/// one tread, and their median misses the rounding error.
double find_height_quantum(const Network& network, const SpillableVector<ProfileCell>& cells) {
  const auto count = static_cast<std::int32_t>(cells.size());
  std::vector<double> steps;
  for (std::int32_t i = 0; i + 1 < count; i += count / max_noise_sample_count + 1) {
    const double step = std::abs(double{cells[i].raw_elevation} - cells[i + 1].raw_elevation);
    if (step > 0 && is_land_run(network, i, i + 1)) steps.push_back(step);
  }
  constexpr std::size_t min_step_count = 5;
  if (steps.size() < min_step_count) return 0;
  // A few cells, in holes or cuts, have heights between the steps.
  constexpr double max_exception_fraction = 0.05;
  const double quantum = *select_quantile(steps, max_exception_fraction);
  const auto exception_count = std::ranges::count_if(
      steps, [&](double step) { return std::abs(std::remainder(step, quantum)) > 0.02 * quantum; });
  return static_cast<double>(exception_count) <= max_exception_fraction * static_cast<double>(steps.size())
             ? quantum
             : 0;
}

}  // namespace

double measure_profile_noise(const Network& network, const SpillableVector<ProfileCell>& cells,
                             std::int32_t first, std::int32_t last, std::int32_t lag) {
  std::vector<double> deviations;
  for (auto i = first + lag; i + lag < last; i += (last - first) / max_noise_sample_count + 1) {
    if (!is_land_run(network, i - lag, i + lag)) continue;
    const ProfileCell& upper = cells[i - lag];
    const ProfileCell& lower = cells[i + lag];
    const double chord = std::lerp(double{lower.raw_elevation}, double{upper.raw_elevation},
                                   (cells[i].chi - lower.chi) / (upper.chi - lower.chi));
    deviations.push_back(std::abs(cells[i].raw_elevation - chord));
  }
  // One step shifts 2 * lag chords, which must be a minority.
  if (std::ssize(deviations) <= 6 * lag) return 0;
  constexpr double normal_median_deviation = 0.6745;
  constexpr double chord_variance_ratio = 1.5;
  return *select_quantile(deviations, 0.5) / normal_median_deviation / std::sqrt(chord_variance_ratio);
}

ProfileNoise estimate_profile_noise(const Network& network, const SpillableVector<ProfileCell>& cells) {
  constexpr std::int32_t short_lag = 1;
  const auto count = static_cast<std::int32_t>(cells.size());
  const double quantum = find_height_quantum(network, cells);
  const double short_range =
      std::max(measure_profile_noise(network, cells, 0, count, short_lag), quantum / std::sqrt(12.0));
  return {short_range,
          std::max(short_range, measure_profile_noise(network, cells, 0, count, long_noise_lag))};
}

}  // namespace thalweg
