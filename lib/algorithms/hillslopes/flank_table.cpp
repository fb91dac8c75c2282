#include "algorithms/hillslopes/flank_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include "algorithms/fields/derivatives.hpp"
#include "algorithms/hillslopes/hilltop_curvature.hpp"
#include "algorithms/hillslopes/label_runs.hpp"
#include "algorithms/hillslopes/median.hpp"
#include "algorithms/screening_program.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Sums over cells, weighted by their areas.
struct FlankTotals {
  double area = 0;
  double slope = 0;
  double fall_right = 0;  ///< The downhill gradient, across and along the grid's upward direction.
  double fall_up = 0;
  std::array<float, 2>
      farthest{};  ///< The greatest distance to the channel, and that cell's height above it.
  bool is_edge_cut = false;

  void merge(const FlankTotals& other) {
    area += other.area;
    slope += other.slope;
    fall_right += other.fall_right;
    fall_up += other.fall_up;
    farthest = std::max(farthest, other.farthest);
    is_edge_cut = is_edge_cut || other.is_edge_cut;
  }
};

/// Reads the cells of flanks on the host.
class FlankReader {
 public:
  FlankReader(const FlankInputs& inputs, const Grid<std::int32_t>& labels)
      : context_(inputs.surface.context),
        slopes_(compute_slope({context_, inputs.surface.height}).map_for_reading()),
        drops_(compute_height_above_channel(inputs.drainage, inputs.network, inputs.targets, inputs.overfill)
                   .map_for_reading()),
        heights_(inputs.surface.height.map_for_reading()),
        distances_(inputs.targets.distance.map_for_reading()),
        hilltops_(inputs.hilltops.map_for_reading()),
        labels_(labels.map_for_reading()) {}

  [[nodiscard]] FlankTotals sum_run(const LabelRun& run) const {
    const int pitch = context_.shape().pitch;
    FlankTotals totals;
    CellIndex cell = run.first_cell;
    for (int x = run.first; x < run.last; ++x, ++cell) {
      const auto [dx, dy, area, skew] = context_.get_spacing(x, run.y);
      const double slope_x = (heights_[cell + 1] - heights_[cell - 1]) / (2 * dx);
      const double slope_y = (heights_[cell + pitch] - heights_[cell - pitch]) / (2 * dy);
      const bool is_on_edge = std::isnan(slope_x + slope_y);
      totals.merge(
          {.area = area,
           .slope = area * slopes_[cell],
           .fall_right = is_on_edge ? 0 : area * (skew * slope_y - slope_x) / std::sqrt(1 - skew * skew),
           .fall_up = is_on_edge ? 0 : area * slope_y,
           .farthest = {distances_[cell], drops_[cell]},
           .is_edge_cut = is_on_edge});
    }
    return totals;
  }

  [[nodiscard]] std::vector<HilltopSample> sample_run(const LabelRun& run) const {
    std::vector<HilltopSample> samples;
    for (int x = run.first; x < run.last; ++x) {
      if (const auto sample = find_sample(x, run.y, run.label)) samples.push_back(*sample);
    }
    return samples;
  }

 private:
  /// A hilltop cell lies in one flank. For the flank across the divide, the streamline of the adjacent cell
  /// is extended to it.
  [[nodiscard]] std::optional<HilltopSample> find_sample(int x, int y, std::int32_t label) const {
    const CellIndex cell = context_.shape().get_index(x, y);
    if (hilltops_[cell] == 1) return HilltopSample{cell, label, distances_[cell], drops_[cell]};
    std::optional<HilltopSample> sample;
    for (int k = 0; k < 8; k += 2) {
      const CellIndex hilltop = get_neighbour_index(context_.shape(), cell, k);
      if (hilltops_[hilltop] != 1 || labels_[hilltop] == label) continue;
      if (sample && heights_[hilltop] <= heights_[sample->hilltop]) continue;
      sample = {hilltop, label,
                static_cast<float>(distances_[cell] + context_.get_distance(x, y, step_x[k], step_y[k])),
                drops_[cell] + (heights_[hilltop] - heights_[cell])};
    }
    return sample;
  }

  const GridContext& context_;
  HostView<const float> slopes_, drops_, heights_, distances_;
  HostView<const std::uint8_t> hilltops_;
  HostView<const std::int32_t> labels_;
};

using HilltopSamples = std::ranges::subrange<HostView<HilltopSample>::Iterator>;

Flank summarise_flank(const FlankInputs& inputs, std::int32_t label, const FlankTotals& totals,
                      const HilltopSamples& samples) {
  const GridContext& context = inputs.surface.context;
  const double aspect = std::atan2(totals.fall_right, totals.fall_up) * 180 / std::numbers::pi;
  const bool is_level = totals.fall_right == 0 && totals.fall_up == 0;
  Flank flank{.label = label,
              .area = totals.area,
              .length = find_median(context, samples, &HilltopSample::length),
              .relief = find_median(context, samples, &HilltopSample::relief),
              .mean_slope = totals.slope / totals.area,
              .aspect = is_level ? NAN : std::fmod(aspect + inputs.azimuth_of_up + 720, 360),
              .hilltop_curvature = find_median(context, samples, &HilltopSample::curvature),
              .hilltop_count = std::ssize(samples),
              .is_edge_cut = totals.is_edge_cut};
  if (samples.empty() && !totals.is_edge_cut && totals.farthest[0] > 0) {
    flank.length = totals.farthest[0];
    flank.relief = totals.farthest[1];
  }
  return flank;
}

}  // namespace

FlankTable measure_flanks(const FlankInputs& inputs, std::optional<double> smoothing,
                          const Progress& progress) {
  const GridContext& context = inputs.surface.context;
  FlankTable table{
      .labels = compute_padded_grid<std::int32_t>(
          0, context, screening_program.kernel("label_land_flanks"),
          draw_basins(inputs.drainage.field, inputs.network, inputs.targets, true), inputs.surface.cover),
      .flanks = context.make_vector<Flank>()};

  const auto totals = context.make_vector<FlankTotals>(2 * inputs.network.reaches.size() + 1);
  auto samples = context.make_vector<HilltopSample>();
  {
    const FlankReader reader(inputs, table.labels);
    reduce_label_runs(
        table.labels, make_subrange_progress(progress, 0, 0.4),
        [&](const LabelRun& run) { return std::pair(reader.sum_run(run), reader.sample_run(run)); },
        [&](std::int32_t label, const auto& result) {
          totals[label].merge(result.first);
          samples.append(std::span(result.second));
        });
  }
  table.smoothing = measure_hilltop_curvature({context, inputs.surface.height}, samples, smoothing,
                                              make_subrange_progress(progress, 0.4, 1));

  std::ranges::sort(samples, {}, &HilltopSample::label);
  for (std::int32_t label = 1; label < std::ssize(totals); ++label) {
    if (totals[label].area == 0) continue;
    table.flanks.push_back(summarise_flank(
        inputs, label, totals[label], std::ranges::equal_range(samples, label, {}, &HilltopSample::label)));
  }
  return table;
}

}  // namespace thalweg
