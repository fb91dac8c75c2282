#include "algorithms/channels/rating_curves.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// The minimum length over which a cross-section is averaged: in cells, and in square roots of the
/// catchment's area. The latter is 100 m for 1 km², which is some tens of channel widths.
constexpr double min_section_cell_count = 30;
constexpr double min_section_length_per_root_area = 0.1;
/// Metres. Any DEM resolves this drop, so a gentler slope than the minimum is real if it amounts to more.
constexpr double resolved_drop = 1;

/// Sums over the land whose height lies between two consecutive stages.
struct StageBin {
  double area = 0;
  double height_volume = 0;  ///< Of area times height.
  double bed_area = 0;
  double roughness = 0;  ///< Of bed area times n^1.5, for Horton's composite roughness.
};

using StageBins = std::array<StageBin, rating_stages.size()>;

void add_stage_bin(StageBin& sum, const StageBin& bin) {
  sum.area += bin.area;
  sum.height_volume += bin.height_volume;
  sum.bed_area += bin.bed_area;
  sum.roughness += bin.roughness;
}

/// Whether a reach's section leaves out the valley above its head, which has volume but no length of channel.
/// A reach of a few cells has too little other land to give a section.
bool excludes_head(const Network& network, const Reach& reach) {
  constexpr int min_cell_count = 10;
  return (network.cells[reach.first].flags & channel_flag::head) != 0 &&
         reach.last - reach.first >= min_cell_count;
}

/// The ground within a cell, whose heights are spread evenly over a range. A point sample would make the
/// width of a narrow channel a step function of its stage.
struct CellBed {
  double min_height = 0;
  double max_height = 0;
  double slope_factor = 1;  ///< Bed area over plan area.
};

/// `height` is that of the cell's centre. One-sided differences keep the slope of the banks on the axis of a
/// channel, where central differences cancel.
CellBed reconstruct_bed(const Shape& shape, const HostView<const float>& levels, CellIndex cell,
                        const Spacing& spacing, double height) {
  double laplacian = 0;
  double squared_relief = 0;
  double squared_slope = 0;
  for (int k = 0; k < 8; k += 2) {
    const double rise = levels[get_neighbour_index(shape, cell, k)] - levels[cell];
    if (std::isnan(rise)) continue;
    const double slope = rise / (step_x[k] != 0 ? spacing.dx : spacing.dy);
    laplacian += rise;
    squared_relief += rise * rise / 2;
    squared_slope += slope * slope / 2;
  }
  // The mean over a cell, to second order.
  const double mean_height = std::max(height + laplacian / 24, 0.0);
  const double half_range = std::min(std::sqrt(squared_relief) / 2, mean_height);
  return {mean_height - half_range, mean_height + half_range, std::sqrt(1 + squared_slope)};
}

/// Divides a cell of `area` square metres among the bins that its heights span.
void add_cell_bed(StageBins& bins, const CellBed& bed, double area, double manning) {
  const double range = bed.max_height - bed.min_height;
  double lower = bed.min_height;
  for (std::size_t i = std::ranges::upper_bound(rating_stages, lower) - rating_stages.begin();
       i < bins.size(); ++i) {
    const double upper = std::min(rating_stages[i], bed.max_height);
    const double part_area = range > 0 ? area * (upper - lower) / range : area;
    const double bed_area = part_area * bed.slope_factor;
    add_stage_bin(bins[i], {part_area, part_area * (lower + upper) / 2, bed_area,
                            bed_area * manning * std::sqrt(manning)});
    if (upper == bed.max_height) break;
    lower = upper;
  }
}

/// Adds the cells in storage order on one thread, so the sums do not depend on tiles.
SpillableVector<StageBins> sum_stage_bins(const Drainage& drainage, const Network& network,
                                          const DrainageTargets& targets, const RatingInputs& inputs,
                                          const Progress& progress) {
  const GridContext& context = network.context;
  const Shape& shape = context.shape();
  auto bins = context.make_vector<StageBins>(network.reaches.size());
  const auto heights = inputs.section_heights.map_for_reading();
  const auto levels = drainage.level.map_for_reading();
  const auto basin_grid =
      label_by_target(drainage.field, targets, network.make_table<std::int32_t>([&](std::size_t i) {
        const Reach& reach = network.reaches[network.cells[i].reach];
        return std::cmp_equal(i, reach.first) && excludes_head(network, reach) ? 0 : reach.basin + 1;
      }));
  const auto basins = basin_grid.map_for_reading();
  const auto mannings =
      inputs.manning_grid.empty() ? HostView<const float>() : inputs.manning_grid.map_for_reading();
  for (int y = 0; y < shape.row_count; ++y) {
    progress(static_cast<double>(y) / shape.row_count);
    for (int x = 0; x < shape.column_count; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      const double height = heights[cell];
      if (basins[cell] <= 0 || !(height < rating_stages.back())) continue;
      const Spacing& spacing = context.get_spacing(x, y);
      add_cell_bed(bins[basins[cell] - 1], reconstruct_bed(shape, levels, cell, spacing, height),
                   spacing.area, mannings.empty() ? inputs.manning : mannings[cell]);
    }
  }
  return bins;
}

/// Consecutive reaches that give one mean cross-section.
struct RatingSection {
  StageBins bins{};
  double length = 0;
  double drop = 0;
};

RatingCurve rate_section(const RatingSection& section, double minimum_slope) {
  RatingCurve curve{.slope = std::max(section.drop / section.length,
                                      std::min(minimum_slope, resolved_drop / section.length))};
  StageBin wet;
  double discharge = 0;
  for (std::size_t i = 0; i < rating_stages.size(); ++i) {
    add_stage_bin(wet, section.bins[i]);
    const double volume = wet.area * rating_stages[i] - wet.height_volume;
    if (!(volume > 0)) continue;
    // Where water first spreads over a flood plain, the hydraulic radius falls, but the capacity does not.
    discharge = std::max(discharge, volume / section.length * std::sqrt(curve.slope) *
                                        std::pow(volume / wet.roughness, 2.0 / 3));
    curve.points[i] = {static_cast<float>(discharge), static_cast<float>(volume / section.length),
                       static_cast<float>(wet.area / section.length),
                       static_cast<float>(wet.bed_area / section.length)};
  }
  return curve;
}

}  // namespace

double RatingCurve::find_stage(double discharge) const {
  if (!is_defined()) return 0;
  const std::size_t i =
      std::ranges::lower_bound(points, discharge, {}, &RatingPoint::discharge) - points.begin();
  if (i == points.size()) return rating_stages.back();
  // Interpolate a power law. Below the first point it is that of a wide rectangular channel.
  const bool has_lower_point = i > 0 && points[i - 1].discharge > 0;
  const double exponent = has_lower_point
                              ? std::log(rating_stages[i] / rating_stages[i - 1]) /
                                    std::log(double{points[i].discharge} / points[i - 1].discharge)
                              : 0.6;
  return discharge > 0 ? rating_stages[i] * std::pow(discharge / points[i].discharge, exponent) : 0;
}

bool is_lake_reach(const Network& network, const Reach& reach) {
  const auto id = network.cells[reach.first].water_body_id;
  return id != 0 && network.water.bodies[id - 1].kind != WaterKind::river;
}

SpillableVector<RatingCurve> compute_rating_curves(const Drainage& drainage, const Network& network,
                                                   const DrainageTargets& targets, const RatingInputs& inputs,
                                                   const Progress& progress) {
  const auto& reaches = network.reaches;
  const auto bins = sum_stage_bins(drainage, network, targets, inputs, progress);
  const auto catchments = measure_catchments(drainage, network, targets);
  const auto get_area = [&](std::int64_t i) { return catchments[reaches[i].last - 1].area; };
  // A stem follows the inflow with the largest area, and ends at a lake.
  const auto main_inflows = network.context.make_vector<std::int32_t>(reaches.size(), -1);
  for (std::int32_t i = 0; i < std::ssize(reaches); ++i) {
    if (reaches[i].downstream < 0) continue;
    auto& main_inflow = main_inflows[reaches[i].downstream];
    if (main_inflow < 0 || get_area(i) > get_area(main_inflow)) main_inflow = i;
  }
  const auto is_stream = [&](std::int64_t i) { return i >= 0 && !is_lake_reach(network, reaches[i]); };
  const double cell_size = std::sqrt(network.context.get_central_spacing().area);

  return network.context.generate_vector(reaches.size(), [&](std::int64_t index) {
    if (!is_stream(index)) return RatingCurve{.catchment_area = get_area(index)};
    RatingSection section;
    const auto add_reach = [&](std::int64_t i) {
      for (std::size_t j = 0; j < rating_stages.size(); ++j) add_stage_bin(section.bins[j], bins[i][j]);
      const ChannelCell& first = network.cells[reaches[i].first];
      const bool skips_first = excludes_head(network, reaches[i]);
      section.length += reaches[i].length - (skips_first ? first.step_length : 0);
      section.drop +=
          double{skips_first ? network.cells[first.next].level : first.level} - reaches[i].end_level;
    };
    add_reach(index);
    // The basin of a short reach is a sliver of the valley, so the section grows both ways along the stem.
    const double min_length = std::max(min_section_cell_count * cell_size,
                                       min_section_length_per_root_area * std::sqrt(get_area(index)));
    for (std::int64_t upper = index, lower = index; section.length < min_length;) {
      const auto above = main_inflows[upper];
      const auto below = reaches[lower].downstream;
      const bool continues_below = is_stream(below) && main_inflows[below] == lower;
      if (!is_stream(above) && !continues_below) break;
      if (is_stream(above)) add_reach(upper = above);
      if (continues_below) add_reach(lower = below);
    }
    RatingCurve curve = rate_section(section, inputs.minimum_slope);
    curve.catchment_area = get_area(index);
    return curve;
  });
}

}  // namespace thalweg
