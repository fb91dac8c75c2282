#include "algorithms/channels/heads.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algorithms/channels/head_selection.hpp"
#include "algorithms/channels/heads.h"
#include "algorithms/landscape_program.hpp"
#include "platform/quantile.hpp"

namespace thalweg {
namespace {

/// The finest smoothing length, in metres. Finer relief is tree throw, furrows and vegetation.
constexpr double min_smoothing = 1.5;
/// Each scale is about twice the last. The coarser ones find broad, shallow valleys with large areas.
constexpr int scale_count = 3;
/// The minimum area, in squares of the smoothing length. The filter does not resolve a smaller catchment.
constexpr double area_per_smoothing = 20;
/// The maximum distance of a channel from the valley's axis, in smoothing lengths.
constexpr double axis_width = 2;
/// The area at which a valley of the reference curvature becomes a channel: square metres, plus squares of
/// the finest smoothing length, since coarse cells resolve only the larger valleys.
constexpr double base_reference_area = 18'000;
constexpr double reference_area_per_smoothing = 100;
/// Square metres. The runoff of a larger catchment needs a channel, even on a plain where the DEM resolves no
/// valley. On coarse cells the reference area applies, if it is greater.
constexpr double min_river_area = 5e7;
/// A cell counts as having at least this fraction of the reference curvature, so a large river needs no
/// incision.
constexpr double min_evidence = 0.2;
/// Hillslope hollows rarely reach this multiple of the reference curvature, so a sharper incision needs
/// little area.
constexpr double sharp_evidence = 6;
/// The gradient, about 24 degrees, above which hollows are mostly colluvial: debris flows scour them, and the
/// stream starts farther down.
constexpr float colluvial_slope = 0.45F;
/// The minimum curvature, as a multiple of the curvature that noise alone gives.
constexpr double noise_margin = 5;
/// Changes of slope over one smoothing length: the minimum, which applies on perfectly smooth ground, and the
/// median of typical hillslopes.
constexpr double min_slope_change = 0.0007;
constexpr double hillslope_slope_change = 0.03;
/// Metres. Longer filters span whole hillslopes, so both changes of slope decrease in inverse proportion.
constexpr double typical_hillslope_length = 100;

/// A lattice of about 2^16 cells, which flipping or rotating the DEM maps onto itself.
std::vector<RoughnessSample> make_sample_lattice(const Shape& shape) {
  const int stride = static_cast<int>(std::sqrt(static_cast<double>(shape.cell_count())) / 256) + 1;
  const auto list_positions = [&](int size) {
    std::vector<int> positions;
    for (int position = (size - 1) / 2; position >= 0; position -= stride) {
      positions.push_back(position);
      if (size - 1 - position != position) positions.push_back(size - 1 - position);
    }
    return positions;
  };
  std::vector<RoughnessSample> samples;
  const auto columns = list_positions(shape.column_count);
  for (const int y : list_positions(shape.row_count)) {
    for (const int x : columns) samples.push_back({x, y});
  }
  return samples;
}

/// The absolute values of one `measure` of roughness, at the lattice's cells that are land.
std::vector<float> sample_magnitudes(const Surface& surface, const Grid<float>& height, int step,
                                     float RoughnessSample::*measure) {
  const GridContext& context = surface.context;
  const SpillableVector samples(make_sample_lattice(context.shape()));
  for_each_item(
      context, landscape_kernel("sample_roughness", step), samples,
      [](const RoughnessSample& sample) { return sample.y; }, context.spacings(), height, surface.cover,
      step);
  std::vector<float> values;
  for (const auto& sample : samples) {
    const float value = sample.*measure;
    if (!std::isnan(value)) values.push_back(std::abs(value));
  }
  return values;
}

double compute_median(std::vector<float> values) {
  return values.empty() ? 0 : *select_quantile(values, 0.5);
}

/// The errors of a DEM's heights, in metres.
struct HeightErrors {
  double noise = 0;  ///< The standard deviation of white noise.
  double quantisation_step = 0;
};

/// After Immerkær (1996), with a median in place of the mean.
HeightErrors estimate_height_errors(std::vector<float> cross_differences) {
  constexpr double median_of_normal = 0.6745;
  const double white_noise = compute_median(cross_differences) / (6 * median_of_normal);
  // Quantised heights on gentle ground give mostly zeros, and otherwise multiples of the quantisation step.
  const std::size_t count = cross_differences.size();
  std::erase(cross_differences, 0.0F);
  const double step = cross_differences.size() * 100 <= count ? 0 : std::ranges::min(cross_differences);
  return {std::max(white_noise, step / std::sqrt(12.0)), step};
}

/// The greatest curvature, per metre, that `errors` plausibly give after smoothing.
double get_error_curvature(const HeightErrors& errors, double cell_size, double smoothing) {
  // The second derivative of a Gaussian passes sqrt(3 / 16 pi) of white noise, in units of its width. It
  // passes 0.24 of a straight step, and somewhat more of a ragged one.
  return std::max(noise_margin * 0.244 * errors.noise * cell_size / smoothing,
                  0.35 * errors.quantisation_step) /
         (smoothing * smoothing);
}

/// The thresholds at one scale. `median_curvature` is the land's median absolute Laplacian, per metre.
ChannelThresholds choose_thresholds(double smoothing, double error_curvature, double median_curvature,
                                    double sensitivity) {
  const double curvature_per_slope_change = std::min(1.0, typical_hillslope_length / smoothing) / smoothing;
  const double min_curvature = min_slope_change * curvature_per_slope_change;
  const double roughness = std::max(median_curvature, min_curvature);
  // On smoother land than hillslopes the median would make a channel of every furrow, so the reference is
  // the geometric mean of the two.
  const double reference =
      std::max(roughness, std::sqrt(roughness * hillslope_slope_change * curvature_per_slope_change));
  return {.smoothing = smoothing,
          .curvature = reference / sensitivity,
          .min_curvature = std::max(error_curvature, min_curvature / sensitivity),
          .area = area_per_smoothing * smoothing * smoothing / sensitivity};
}

SpillableVector<CellIndex> list_candidates(const GridContext& context, const Accumulation& accumulation,
                                           const Grid<float>& values, float threshold) {
  return collect_items<CellIndex>(context, landscape_kernel("list_channel_candidates"), values, threshold,
                                  accumulation.main_outflow);
}

}  // namespace

ChannelCandidates find_by_incision(const Surface& surface, const Accumulation& accumulation,
                                   double sensitivity, const Progress& progress) {
  const GridContext& context = surface.context;
  const double cell_size = std::sqrt(context.get_central_spacing().area);
  const HeightErrors errors = estimate_height_errors(
      sample_magnitudes(surface, surface.height, 1, &RoughnessSample::cross_difference));
  ChannelCandidates candidates{.noise = errors.noise};

  const auto evidence = context.make_grid<float>();
  const auto row_smoothed = context.make_grid<float>();
  const auto smoothed = context.make_grid<float>();
  for_each_cell(context, landscape_kernel("mask_water_heights"), surface.height, surface.cover,
                write_only(smoothed, NAN), write_only(evidence));
  // An à trous wavelet cascade: each pass doubles the distance between its taps.
  double variance = 0;
  for (int step = 1; std::ssize(candidates.scales) < scale_count; step *= 2) {
    for_each_cell(context, landscape_kernel("smooth_heights"), step, 0, smoothed,
                  write_only(row_smoothed, NAN));
    for_each_cell(context, landscape_kernel("smooth_heights", 2 * step), 0, step, row_smoothed,
                  write_only(smoothed, NAN));
    variance += 1.0 * step * step;
    const double smoothing = std::sqrt(variance) * cell_size;
    if (smoothing < min_smoothing && step < 1024) continue;

    const double median_curvature =
        compute_median(sample_magnitudes(surface, smoothed, step, &RoughnessSample::laplacian));
    const ChannelThresholds thresholds = choose_thresholds(
        smoothing, get_error_curvature(errors, cell_size, smoothing), median_curvature, sensitivity);
    for_each_cell(context, landscape_kernel("update_valley_evidence", step), context.spacings(), smoothed,
                  ValleyTest{step, static_cast<float>(axis_width * smoothing),
                             static_cast<float>(thresholds.area), static_cast<float>(thresholds.curvature),
                             static_cast<float>(thresholds.min_curvature), colluvial_slope},
                  accumulation.area, read_write(evidence));
    candidates.scales.push_back(thresholds);
    progress(static_cast<double>(candidates.scales.size()) / (scale_count + 1));
  }

  const double smoothing = candidates.scales.front().smoothing;
  // No catchment exceeds the DEM, so a small clip is judged mostly by its curvature.
  candidates.reference_area = std::min(
      base_reference_area + reference_area_per_smoothing * smoothing * smoothing, accumulation.area_land);
  const Grid<float>& weights = row_smoothed;
  for_each_cell(
      context, landscape_kernel("compute_channel_weights"), evidence, accumulation.area,
      WeightParameters{
          static_cast<float>(candidates.reference_area), static_cast<float>(min_evidence * sensitivity),
          static_cast<float>(sharp_evidence * sensitivity),
          static_cast<float>(std::max(min_river_area, reference_area_per_smoothing * smoothing * smoothing) /
                             sensitivity)},
      write_only(weights));
  candidates.cells =
      select_heads(context, accumulation.main_outflow,
                   list_candidates(context, accumulation, weights, std::numeric_limits<float>::min()),
                   weights, evidence, smoothing);
  return candidates;
}

ChannelCandidates find_by_area(const GridContext& context, const Accumulation& accumulation,
                               double min_area) {
  return {.cells = list_candidates(context, accumulation, accumulation.area, static_cast<float>(min_area))};
}

}  // namespace thalweg
