#include "presentation/distribution_figures.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "io/common/gdal_support.hpp"
#include "presentation/chart.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

/// The indices of a bin along mean length and density.
using BinIndex = std::array<int, 2>;
using Histogram = std::map<BinIndex, double>;

struct JointDistribution {
  double bins_per_decade = 1;
  Histogram cells;
  Histogram channel_cells;
  Histogram heads;

  /// Converts fractional bin indices to a mean length and a density. A bin starts at its index.
  [[nodiscard]] ChartPoint get_point(double column, double row) const {
    return {std::pow(10, column / bins_per_decade), std::pow(10, row / bins_per_decade)};
  }
};

JointDistribution read_joint_distribution(OGRLayer& layer, const std::string& direction) {
  JointDistribution distribution;
  layer.SetAttributeFilter(("direction = '" + direction + "'").c_str());
  for (const auto& feature : layer) {
    const auto get_decades = [&](const char* field) { return std::log10(feature->GetFieldAsDouble(field)); };
    distribution.bins_per_decade =
        std::round(1 / (get_decades("max_length_m") - get_decades("min_length_m")));
    const auto get_index = [&](const char* field) {
      return static_cast<int>(std::lround(distribution.bins_per_decade * get_decades(field)));
    };
    const BinIndex index{get_index("min_length_m"), get_index("min_density_m")};
    for (const auto& [field, histogram] : {std::pair{"cells", &distribution.cells},
                                           {"channel_cells", &distribution.channel_cells},
                                           {"heads", &distribution.heads}}) {
      if (const double count = feature->GetFieldAsDouble(field); count > 0) (*histogram)[index] = count;
    }
  }
  return distribution;
}

/// Convolves `histogram` with a binomial kernel of 3 x 3 bins.
Histogram smooth_histogram(const Histogram& histogram) {
  Histogram smoothed;
  for (const auto& [index, count] : histogram) {
    for (int dx = -1; dx <= 1; ++dx) {
      for (int dy = -1; dy <= 1; ++dy)
        smoothed[{index[0] + dx, index[1] + dy}] += count * (2 - std::abs(dx)) * (2 - std::abs(dy)) / 16;
    }
  }
  return smoothed;
}

/// Returns a level of `smoothed` above which the bins hold `fraction` of the counts of `histogram`.
double find_enclosing_level(const Histogram& histogram, const Histogram& smoothed, double fraction) {
  std::vector<std::pair<double, double>> levels_and_counts;
  double total_count = 0;
  for (const auto& [index, count] : histogram) {
    levels_and_counts.emplace_back(smoothed.at(index), count);
    total_count += count;
  }
  std::ranges::sort(levels_and_counts, std::greater{});
  double enclosed_count = 0;
  for (const auto& [level, count] : levels_and_counts) {
    enclosed_count += count;
    if (enclosed_count >= fraction * total_count) return 0.99 * level;
  }
  return 0;
}

/// Returns the segments of the contour of `values` at `level` as path commands, by marching squares over the
/// centres of the bins.
std::string trace_contour(const Chart& chart, const JointDistribution& distribution, const Histogram& values,
                          double level) {
  constexpr std::array<BinIndex, 4> corner_offsets{{{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
  std::set<BinIndex> squares;
  for (const auto& [index, value] : values) {
    if (value <= level) continue;
    for (const auto& [dx, dy] : corner_offsets) squares.insert({index[0] - dx, index[1] - dy});
  }
  const ValueRange x_range = chart.get_x_axis().get_range();
  const ValueRange y_range = chart.get_y_axis().get_range();
  std::string commands;
  for (const auto& [column, row] : squares) {
    const auto get_value = [&](const BinIndex& offset) {
      const auto entry = values.find({column + offset[0], row + offset[1]});
      return entry == values.end() ? 0 : entry->second;
    };
    int crossing_count = 0;
    for (std::size_t side = 0; side < corner_offsets.size(); ++side) {
      const BinIndex& start = corner_offsets.at(side);
      const BinIndex& end = corner_offsets.at((side + 1) % corner_offsets.size());
      if ((get_value(start) > level) == (get_value(end) > level)) continue;
      const double fraction = (level - get_value(start)) / (get_value(end) - get_value(start));
      const auto [x, y] = distribution.get_point(column + 0.5 + std::lerp(start[0], end[0], fraction),
                                                 row + 0.5 + std::lerp(start[1], end[1], fraction));
      commands += (crossing_count++ % 2 == 0 ? "M" : "L") +
                  chart.format_position(
                      {std::clamp(x, x_range.min, x_range.max), std::clamp(y, y_range.min, y_range.max)});
    }
  }
  return commands;
}

/// Shades each bin by the decade of its count.
void draw_cell_counts(Chart& chart, const JointDistribution& distribution) {
  constexpr int max_shade_count = 6;
  const double max_count = std::ranges::max(distribution.cells | std::views::values);
  const int decade_count = static_cast<int>(std::log10(max_count)) + 1;
  const int decades_per_shade = (decade_count - 1) / max_shade_count + 1;
  std::vector<std::string> shades((decade_count - 1) / decades_per_shade + 1);
  for (const auto& [index, count] : distribution.cells) {
    shades.at(static_cast<int>(std::log10(count)) / decades_per_shade) += chart.format_box(
        distribution.get_point(index[0], index[1]), distribution.get_point(index[0] + 1, index[1] + 1));
  }
  chart.add_legend_entry("", Chart::Symbol::box, "Cells in a bin ≥");
  for (std::size_t i = 0; i < shades.size(); ++i) {
    const std::string css_class = std::format("shade shade{}", i);
    chart.draw_path(css_class, shades[i]);
    chart.add_legend_entry(css_class, Chart::Symbol::box,
                           format_power_of_ten(static_cast<int>(i) * decades_per_shade));
  }
}

void draw_channels_and_heads(Chart& chart, const JointDistribution& distribution) {
  if (distribution.channel_cells.empty()) return;
  if (!distribution.heads.empty()) {
    const double max_count = std::ranges::max(distribution.heads | std::views::values);
    for (const auto& [index, count] : distribution.heads) {
      chart.draw_marker("head", Chart::Symbol::dot, distribution.get_point(index[0] + 0.5, index[1] + 0.5),
                        std::max(2.6 * std::sqrt(count / max_count), 0.6));
    }
  }
  chart.add_legend_entry("", Chart::Symbol::line, "Channel cells");
  const Histogram smoothed = smooth_histogram(distribution.channel_cells);
  for (const auto& [css_class, percentage] : {std::pair{"contour inner", 50}, {"contour outer", 90}}) {
    const double level = find_enclosing_level(distribution.channel_cells, smoothed, percentage / 100.0);
    chart.draw_path(css_class, trace_contour(chart, distribution, smoothed, level));
    chart.add_legend_entry(css_class, Chart::Symbol::line, std::format("{} %", percentage));
  }
  if (!distribution.heads.empty()) chart.add_legend_entry("head", Chart::Symbol::dot, "Channel heads");
}

std::string render_distribution_chart(const JointDistribution& distribution, const std::string& name,
                                      const std::string& length_title, const std::string& density_title) {
  if (distribution.cells.empty()) return "";
  std::vector<ChartPoint> centres;
  for (const auto& [column, row] : distribution.cells | std::views::keys)
    centres.push_back(distribution.get_point(column + 0.5, row + 0.5));
  const auto [length_range, density_range] = measure_ranges(centres);
  Chart chart(Axis::create_logarithmic(length_title, length_range),
              Axis::create_logarithmic(density_title, density_range), 260);
  draw_cell_counts(chart, distribution);
  draw_channels_and_heads(chart, distribution);
  return chart.render_svg(name);
}

}  // namespace

std::string render_distribution_section(const FinishedMap& map) {
  const MappedProduct* product = map.find_product("streamline-distribution");
  if (product == nullptr || product->tables.empty()) return "";
  const GDALDatasetUniquePtr dataset = open_dataset(product->tables.front().path, GDAL_OF_VECTOR);
  OGRLayer* layer = dataset->GetLayerByName(product->tables.front().name.c_str());
  if (layer == nullptr) return "";
  return format_section(
      "Streamline distributions",
      format_figure(
          "Downstream",
          render_distribution_chart(read_joint_distribution(*layer, "down"), "Downstream distribution",
                                    "Mean streamline length (m)", "Specific catchment area (m)"),
          "Streamlines converge on channels, where their density is high for their length.", "half") +
          format_figure(
              "Upstream",
              render_distribution_chart(read_joint_distribution(*layer, "up"), "Upstream distribution",
                                        "Mean dispersal length (m)", "Specific dispersal area (m)"),
              "Traced uphill, streamlines converge on ridges.", "half"),
      "The joint distribution of streamline density and mean length over land. Contours enclose at least the "
      "stated shares of the channel cells, and a circle's area grows with the number of heads in its bin.");
}

}  // namespace thalweg
