#include "algorithms/hillslopes/hilltop_curvature.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/fields/derivatives.hpp"
#include "algorithms/hillslopes/median.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// On steeper hilltops soil flux is not linear in slope, so curvature is not proportional to the erosion rate
/// (Hurst et al. 2012).
constexpr float max_hilltop_slope = 0.4F;
/// A shorter hillslope, in smoothing lengths, has its valley inside the filter.
constexpr double min_length_per_smoothing = 3;
/// Metres. The automatic filter is at least this wide, so that it averages over pits and mounds.
constexpr double min_hilltop_smoothing = 2.5;
/// The median hillslope is at least this many automatic smoothing lengths long.
constexpr double median_length_per_smoothing = 6;
/// The curvature of the filtered noise, as a fraction of the hilltops'. A divide follows the cells that noise
/// has raised, so this is a bias, which no average over cells removes.
constexpr double max_noise_fraction = 0.03;
constexpr int max_smoothing_pass_count = 3;

/// The standard deviation of white noise on the hilltops, in metres (Immerkær 1996).
double estimate_hilltop_noise(const Terrain& terrain, const SpillableVector<HilltopSample>& samples) {
  const auto heights = terrain.height.map_for_reading();
  double sum = 0;
  double count = 0;
  for (const HilltopSample& sample : samples) {
    double difference = 4.0 * heights[sample.hilltop];
    for (int k = 0; k < 8; ++k)
      difference += (k % 2 == 1 ? 1.0 : -2.0) *
                    heights[get_neighbour_index(terrain.context.shape(), sample.hilltop, k)];
    if (std::isnan(difference)) continue;
    sum += std::abs(difference);
    ++count;
  }
  return count > 0 ? std::sqrt(std::numbers::pi / 2) * sum / (6 * count) : 0;
}

void sample_curvature(const Terrain& terrain, const SpillableVector<HilltopSample>& samples,
                      double smoothing) {
  const auto curvatures = compute_curvature(terrain, CURVATURE_LAPLACIAN, smoothing).map_for_reading();
  for (HilltopSample& sample : samples)
    sample.curvature =
        sample.length >= min_length_per_smoothing * smoothing ? curvatures[sample.hilltop] : NAN;
}

/// Samples the curvature with the narrowest filter that suppresses the noise, and returns its length.
double sample_denoised_curvature(const Terrain& terrain, const SpillableVector<HilltopSample>& samples,
                                 const Progress& progress) {
  const GridContext& context = terrain.context;
  const Spacing& spacing = context.get_central_spacing();
  const double max_smoothing =
      std::min(find_median(context, samples, &HilltopSample::length) / median_length_per_smoothing,
               static_cast<double>(max_smoothing_cell_count * std::min(spacing.dx, spacing.dy)));
  // The Laplacian of a Gaussian passes noise with a standard deviation of noise_gain / smoothing^3.
  const double noise_gain =
      estimate_hilltop_noise(terrain, samples) * std::sqrt(spacing.area / (2 * std::numbers::pi));
  double smoothing = std::min(min_hilltop_smoothing, max_smoothing);
  for (int pass = 1;; ++pass) {
    sample_curvature(terrain, samples, smoothing);
    progress(static_cast<double>(pass) / (max_smoothing_pass_count + 1));
    const double curvature = find_median(context, samples, &HilltopSample::curvature);
    if (pass == max_smoothing_pass_count || !(curvature > 0)) return smoothing;
    const double required = std::min(std::cbrt(noise_gain / (max_noise_fraction * curvature)), max_smoothing);
    if (required < 1.1 * smoothing) return smoothing;
    // Two significant digits keep the last bit of a device's result out of the choice.
    const double scale = std::pow(10, 1 - std::floor(std::log10(required)));
    smoothing = std::floor(required * scale) / scale;
  }
}

}  // namespace

double measure_hilltop_curvature(const Terrain& terrain, const SpillableVector<HilltopSample>& samples,
                                 std::optional<double> smoothing, const Progress& progress) {
  if (samples.empty()) return smoothing.value_or(NAN);
  if (smoothing) sample_curvature(terrain, samples, *smoothing);
  const double length = smoothing ? *smoothing : sample_denoised_curvature(terrain, samples, progress);
  const auto slopes = compute_slope(terrain, length).map_for_reading();
  for (HilltopSample& sample : samples) {
    if (slopes[sample.hilltop] > max_hilltop_slope) sample.curvature = NAN;
  }
  return length;
}

}  // namespace thalweg
