#include "algorithms/water/rain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/water/edges.hpp"

namespace thalweg {
namespace {

/// Returns the depth that runs off of the cumulative `rain`, for the potential `retention`.
double compute_runoff_depth(double rain, double retention) {
  const double surplus = rain - 0.2 * retention;
  return surplus > 0 ? surplus * surplus / (surplus + retention) : 0;
}

/// Returns the value of a grid that is `default_value` everywhere if it is empty.
double get_cell_value(const HostView<const float>& values, CellIndex cell, double default_value) {
  return values.empty() ? default_value : values[cell];
}

/// Returns the total of a kernel that writes one volume for each row.
double sum_row_volumes(const OverlandScheme& scheme, const std::string& kernel_name,
                       const auto&... arguments) {
  const auto volumes = reduce_rows<float>(scheme.context, scheme.program.kernel(kernel_name),
                                          scheme.context.spacings(), scheme.bed, arguments...);
  return std::accumulate(volumes.begin(), volumes.end(), 0.0);
}

}  // namespace

Rain::Rain(const Terrain& terrain, const OverlandScheme& scheme, RainInputs inputs)
    : terrain_(terrain), scheme_(&scheme), inputs_(std::move(inputs)), roofs_(terrain, scheme.bed) {
  if (has_retention()) excess_ = terrain.context.make_grid(0.0F);
  set_pattern(inputs_.pattern);
}

void Rain::set_pattern(const Grid<float>& pattern) {
  inputs_.pattern = set_in_holes(terrain_, scheme_->bed, pattern, 0);
  Grid<float> total = inputs_.pattern;
  if (!roofs_.empty()) {
    total = roofs_.compute_runoff(inputs_.pattern);
    if (has_retention()) {
      roof_runoff_ = terrain_.context.make_grid<float>();
      roof_runoff_.copy_from(total);
    }
    const auto direct = inputs_.pattern.map_for_reading();
    const auto values = total.map_for_update();
    const Shape& shape = terrain_.context.shape();
    for_each_host_cell(shape, [&](int x, int y) {
      values[shape.get_index(x, y)] += static_cast<float>(get_cell_value(direct, shape.get_index(x, y), 1));
    });
  }
  if (!has_retention()) inputs_.pattern = total;
  max_rate_ = inputs_.rate.get_max_value() * (total.empty() ? 1 : find_max_value(total));
  const auto values = total.map_for_reading();
  pattern_area_ = scheme_->sum_volume([&](CellIndex cell) { return get_cell_value(values, cell, 1); });
}

void Rain::load_next_pattern() {
  earlier_volumes_ = sum_volumes();
  if (has_retention()) {
    if (earlier_depth_.empty()) earlier_depth_ = terrain_.context.make_grid(0.0F);
    const double depth = inputs_.rate.integrate(pattern_start_, time_);
    const auto pattern = inputs_.pattern.map_for_reading();
    const auto depths = earlier_depth_.map_for_update();
    const Shape& shape = terrain_.context.shape();
    for_each_host_cell(shape, [&](int x, int y) {
      const CellIndex cell = shape.get_index(x, y);
      depths[cell] += static_cast<float>(depth * get_cell_value(pattern, cell, 1));
    });
  }
  pattern_start_ = time_;
  set_pattern(inputs_.read_pattern(next_pattern_index_++));
}

double Rain::get_max_interval_end() const {
  return next_pattern_index_ < inputs_.pattern_times.size() ? inputs_.pattern_times[next_pattern_index_]
                                                            : INFINITY;
}

ScaledField Rain::compute_excess(double start, double end) const {
  const double depth = inputs_.rate.integrate(start, end);
  if (depth == 0) return {};
  if (!has_retention()) return {depth / (end - start), inputs_.pattern};
  for_each_cell(terrain_.context, scheme_->program.kernel("compute_rain_excess"), inputs_.pattern,
                earlier_depth_, static_cast<float>(inputs_.retention.scale), inputs_.retention.pattern,
                static_cast<float>(inputs_.rate.integrate(pattern_start_, start)), static_cast<float>(depth),
                roof_runoff_, write_only(excess_));
  return {depth / (end - start), excess_};
}

ScaledField Rain::advance(double start, double end) {
  record_samples(start, end);
  const ScaledField excess = compute_excess(start, end);
  time_ = end;
  // The next interval's length depends on its pattern, which is therefore loaded now.
  if (end >= get_max_interval_end()) load_next_pattern();
  return excess;
}

RainVolumes Rain::sum_volumes() const {
  const double depth = inputs_.rate.integrate(pattern_start_, time_);
  RainVolumes volumes{earlier_volumes_.rain + depth * pattern_area_, earlier_volumes_.loss};
  if (!has_retention()) return volumes;
  const auto pattern = inputs_.pattern.map_for_reading();
  const auto earlier_depths = earlier_depth_.map_for_reading();
  const auto retentions = inputs_.retention.pattern.map_for_reading();
  volumes.loss += scheme_->sum_volume([&](CellIndex cell) {
    const double earlier = get_cell_value(earlier_depths, cell, 0);
    const double rain = depth * get_cell_value(pattern, cell, 1);
    const double retention = inputs_.retention.scale * get_cell_value(retentions, cell, 1);
    return rain -
           (compute_runoff_depth(earlier + rain, retention) - compute_runoff_depth(earlier, retention));
  });
  return volumes;
}

double Rain::sum_area() const {
  const GridContext& context = terrain_.context;
  const auto heights = terrain_.height.map_for_reading();
  return sum_cells(context.shape(), [&](int x, int y) {
    return std::isnan(heights[context.shape().get_index(x, y)]) ? 0 : context.get_spacing(x, y).area;
  });
}

double Rain::sum_infiltration() const {
  if (scheme_->infiltrated.empty()) return 0;
  return sum_row_volumes(*scheme_, "sum_row_infiltration", scheme_->infiltrated);
}

void Rain::record_samples(double start, double end) {
  const auto& times = inputs_.sample_times;
  if (!samples_.empty() && times[samples_.size() - 1] > infiltration_times_.back()) {
    infiltration_times_.push_back(start);
    infiltration_volumes_.push_back(sum_infiltration());
  }
  while (samples_.size() < times.size() && times[samples_.size()] <= end) {
    const double depth = inputs_.rate.integrate(pattern_start_, times[samples_.size()]);
    RainVolumes& sample = samples_.emplace_back(earlier_volumes_);
    sample.rain += depth * pattern_area_;
    if (!has_retention()) continue;
    sample.loss += sum_row_volumes(*scheme_, "sum_row_rain_loss", inputs_.pattern, earlier_depth_,
                                   static_cast<float>(inputs_.retention.scale), inputs_.retention.pattern,
                                   static_cast<float>(depth));
  }
}

std::vector<RainVolumes> Rain::get_samples() const {
  auto times = infiltration_times_;
  auto volumes = infiltration_volumes_;
  times.push_back(time_);
  volumes.push_back(sum_infiltration());
  const TimeSeries infiltration(std::move(times), std::move(volumes), TimeSeries::Interpolation::interpolate);
  auto samples = samples_;
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i].loss += infiltration.at(inputs_.sample_times[i]);
  return samples;
}

}  // namespace thalweg
