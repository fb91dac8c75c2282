#include "presentation/hillslope_figures.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <numbers>

#include "presentation/chart.hpp"
#include "presentation/layer_reader.hpp"
#include "presentation/markup.hpp"
#include "presentation/quantiles.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

/// Collects points in logarithmic bins of x, to draw the median and the quartiles of y.
class QuartileBins {
 public:
  void add_point(float x, float y) {
    constexpr int bins_per_decade = 4;
    Bin& bin = bins_[std::lround(bins_per_decade * std::log10(x))];
    bin.x.push_back(x);
    bin.y.push_back(y);
  }

  /// Returns the lines of the three quartiles, with a point at the median x of each bin. A bin needs 10
  /// points and a positive lower quartile.
  [[nodiscard]] std::array<std::vector<ChartPoint>, 3> compute_quartiles() const {
    std::array<std::vector<ChartPoint>, 3> lines;
    for (const auto& [bin_index, bin] : bins_) {
      Quantiles y_quantiles(bin.y);
      if (bin.y.size() < 10 || y_quantiles.get_quantile(0.25) <= 0) continue;
      const double x = Quantiles(bin.x).get_quantile(0.5);
      for (int i = 0; i < 3; ++i) lines.at(i).push_back({x, y_quantiles.get_quantile(0.25 * (i + 1))});
    }
    return lines;
  }

 private:
  struct Bin {
    std::vector<float> x;
    std::vector<float> y;
  };
  std::map<long, Bin> bins_;
};

void draw_quartiles(Chart& chart, std::array<std::vector<ChartPoint>, 3> quartiles,
                    const std::string& label) {
  auto& [band, medians, upper_quartiles] = quartiles;
  if (medians.size() < 2) return;
  band.insert(band.end(), upper_quartiles.rbegin(), upper_quartiles.rend());
  chart.draw_line("band", band);
  chart.draw_line("line", medians);
  chart.add_legend_entry("line", Chart::Symbol::line, label);
  chart.add_legend_entry("band", Chart::Symbol::box, "Quartiles");
}

double find_max_value(const std::vector<double>& values) {
  double maximum = 0;
  for (const double value : values) maximum = std::fmax(maximum, value);
  return maximum;
}

std::string render_slope_area_figure(const FinishedMap& map, const DrawnNetwork& network) {
  constexpr double min_slope = 1e-5;
  std::vector<ChartPoint> dots;
  for (const auto& reach : network.reaches) {
    if (reach.area > 0 && reach.slope > min_slope && !reach.is_on_water)
      dots.push_back({reach.area, reach.slope});
  }
  QuartileBins cells;
  // A weighted area has another unit, and is not charted.
  if (const MappedProduct* area = map.find_product("area");
      area != nullptr && area->layout.bands.front().unit == "m2") {
    const std::vector<float>& areas = area->preview.values;
    const std::vector<float>& slopes = map.terrain.slopes.values;
    for (std::size_t i = 0; i < areas.size(); i += areas.size() / 40'000 | 1) {
      if (areas[i] > 0 && slopes[i] >= 0) cells.add_point(areas[i], slopes[i]);
    }
  }
  const auto quartiles = cells.compute_quartiles();
  const bool has_quartiles = quartiles[1].size() >= 2;
  if (dots.empty() && !has_quartiles) return "";
  std::vector<ChartPoint> points = dots;
  for (const auto& line : quartiles) points.append_range(line);
  const auto [area_range, slope_range] = measure_ranges(points);
  Chart chart(Axis::create_logarithmic("Contributing area (m²)", area_range),
              Axis::create_logarithmic("Slope (m/m)", slope_range));
  chart.draw_dots("dots", dots);
  if (!dots.empty()) chart.add_legend_entry("dot", Chart::Symbol::dot, "Reaches");
  draw_quartiles(chart, quartiles, "Median of cells");

  std::string caption = has_quartiles ? "The cells are a regular sample. " : "";
  if (const auto count = std::ssize(network.reaches); count < network.total_reach_count) {
    caption += "Dots are " +
               describe_subset("largest", static_cast<double>(count),
                               static_cast<double>(network.total_reach_count)) +
               " reaches. ";
  }
  if (!dots.empty()) caption += "Level reaches and those through water bodies are left out.";
  return format_figure("Slope against area", chart.render_svg("Slope against area"), caption);
}

/// `edges` are in metres, and have one more element than `fractions`.
std::string render_length_chart(const std::vector<double>& edges, const std::vector<double>& fractions,
                                double median) {
  if (!(find_max_value(fractions) > 0) || edges.size() != fractions.size() + 1 ||
      !(edges.back() > edges.front()))
    return "";
  Chart chart(Axis::create_linear("Hillslope length (m)", {edges.front(), edges.back()}),
              Axis::create_linear("Share of area (%)", {0, find_max_value(fractions)}, 0.01));
  std::string bars;
  for (std::size_t i = 0; i < fractions.size(); ++i)
    bars += chart.format_box({edges[i], 0}, {edges[i + 1], fractions[i]});
  chart.draw_path("bars", bars);
  chart.draw_line("median", {{{median, 0}, {median, chart.get_y_axis().get_range().max}}});
  chart.add_legend_entry("median", Chart::Symbol::line, "Median, " + format_length(median));
  return chart.render_svg("Distribution of hillslope length");
}

/// Plots one sector per aspect, clockwise from north, whose radius is its mean length. A NaN mean is omitted.
std::string render_aspect_rose(const std::vector<double>& means, const std::vector<double>& fractions) {
  constexpr std::array names{"N", "NE", "E", "SE", "S", "SW", "W", "NW"};
  if (!(find_max_value(means) > 0) || means.size() != names.size() || fractions.size() != names.size())
    return "";
  constexpr double radius = 112;
  const double step = round_up_to_step(find_max_value(means) / 4);
  const int ring_count = static_cast<int>(std::ceil(find_max_value(means) / step));
  const auto get_x = [](double octant, double distance) {
    return 180 + distance * std::sin(octant * std::numbers::pi / 4);
  };
  const auto get_y = [](double octant, double distance) {
    return 150 - distance * std::cos(octant * std::numbers::pi / 4);
  };

  std::string drawing;
  std::string labels;
  for (int ring = 1; ring <= ring_count; ++ring) {
    const double distance = radius * ring / ring_count;
    drawing += R"(<circle class="grid" cx="180" cy="150" r=")" + format_digits(distance, 4) + "\"/>";
    labels += format_svg_text(get_x(0.5, distance), get_y(0.5, distance) + 4,
                              format_for_display(ring * step) + (ring == ring_count ? " m" : ""), "haloed");
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto sector = static_cast<double>(i);
    labels += format_svg_text(get_x(sector, radius + 22), get_y(sector, radius + 22), names.at(i), "title");
    if (!(means[i] > 0)) continue;
    labels += format_svg_text(get_x(sector, radius + 22), get_y(sector, radius + 22) + 12,
                              format_digits(std::round(100 * fractions[i])) + " %");
    const double distance = radius * means[i] / (ring_count * step);
    drawing += format_svg_path(
        "bars", "M180 150L" +
                    format_svg_point(get_x(sector - 0.46, distance), get_y(sector - 0.46, distance)) + "A" +
                    format_svg_point(distance, distance) + " 0 0 1 " +
                    format_svg_point(get_x(sector + 0.46, distance), get_y(sector + 0.46, distance)) + "Z");
  }
  return format_svg("Mean hillslope length by aspect", 302, drawing + labels);
}

std::string describe_aspect_asymmetry(const ReportReader& report) {
  const double difference = report.get_number("hillslope_length/north_minus_south_m");
  const auto interval = report.get_numbers("hillslope_length/north_minus_south_interval_m");
  if (std::isnan(difference)) return "";
  const std::string text = " North-facing minus south-facing: " + format_for_display(difference) + " m";
  if (interval.size() != 2 || std::isnan(interval[0])) return text + ".";
  return text + " (95 % interval " + format_for_display(interval[0]) + " to " +
         format_for_display(interval[1]) + " m).";
}

/// Returns the dimensionless relief of a hillslope in steady state (Roering et al. 2007).
double compute_steady_relief(double erosion_rate) {
  // This is sqrt(1 + E*²) - 1, without cancellation at a small E*.
  const double excess = erosion_rate * erosion_rate / (std::hypot(1.0, erosion_rate) + 1);
  return (excess - std::log1p(excess / 2)) / erosion_rate;
}

void draw_steady_curve(Chart& chart) {
  constexpr int interval_count = 200;
  const auto [min_rate, max_rate] = chart.get_x_axis().get_range();
  std::vector<ChartPoint> curve;
  for (int i = 0; i <= interval_count; ++i) {
    const double rate = min_rate * std::pow(max_rate / min_rate, static_cast<double>(i) / interval_count);
    const double relief = compute_steady_relief(rate);
    if (relief >= chart.get_y_axis().get_range().min) curve.push_back({rate, relief});
  }
  chart.draw_line("theory", curve);
  chart.add_legend_entry("theory", Chart::Symbol::line, "Steady state");
}

}  // namespace

std::string render_slope_figures(const FinishedMap& map, const DrawnNetwork& network,
                                 const ReportReader& report) {
  const auto get_length_statistic = [&](const std::string& name) {
    return report.get_numbers("hillslope_length/" + name);
  };
  return render_slope_area_figure(map, network) +
         format_figure(
             "Hillslope lengths",
             render_length_chart(get_length_statistic("bin_edges_m"), get_length_statistic("bin_area_shares"),
                                 report.get_number("hillslope_length_median_m")),
             "From divide to channel, along the streamline through each cell.") +
         format_figure("Hillslope length by aspect",
                       render_aspect_rose(get_length_statistic("aspect_mean_m"),
                                          get_length_statistic("aspect_area_shares")),
                       "Petals are mean lengths, and percentages are shares of the area." +
                           describe_aspect_asymmetry(report));
}

std::string render_relief_figure(const FinishedMap& map, const ReportReader& report) {
  const MappedProduct* table = map.find_product("hillslope-table");
  if (table == nullptr) return "";
  LayerReader reader(*table);
  OGRLayer* layer = reader.find_layer("hillslopes");
  if (layer == nullptr) return "";
  select_fields(*layer, {"e_star", "r_star"}, false);
  layer->SetAttributeFilter("e_star > 0 AND r_star > 0");
  constexpr std::int64_t max_dot_count = 3000;
  const std::int64_t flank_count = layer->GetFeatureCount();
  if (flank_count <= 0) return "";
  const std::int64_t stride = (flank_count - 1) / max_dot_count + 1;
  std::vector<ChartPoint> dots;
  QuartileBins bins;
  for (std::int64_t index = 0; const auto& feature : *layer) {
    if (index++ % stride != 0) continue;
    const auto [rate, relief] = dots.emplace_back(
        ChartPoint{feature->GetFieldAsDouble("e_star"), feature->GetFieldAsDouble("r_star")});
    bins.add_point(static_cast<float>(rate), static_cast<float>(relief));
  }
  auto [rate_range, relief_range] = measure_ranges(dots);
  // The axes include the bend of the steady curve, and its asymptote at R* = 1.
  for (const double rate : {1, 10}) rate_range.include(rate);
  relief_range.include(1);
  Chart chart(Axis::create_logarithmic("Dimensionless erosion rate E*", rate_range),
              Axis::create_logarithmic("Dimensionless relief R*", relief_range));
  chart.draw_dots("dots", dots);
  chart.add_legend_entry("dot", Chart::Symbol::dot, "Flanks");
  draw_quartiles(chart, bins.compute_quartiles(), "Median");
  draw_steady_curve(chart);
  return format_figure(
      "Relief against erosion rate", chart.render_svg("R* against E*"),
      std::format(
          "{} {} flanks that have a convex hilltop. The curve is that of Roering et al. (2007). Both axes "
          "scale with the critical slope, here {}.",
          stride > 1 ? "A regular sample of the" : "The",
          format_for_display(static_cast<double>(flank_count)),
          format_quantity(report.get_number("hillslope_table/critical_slope"))));
}

}  // namespace thalweg
