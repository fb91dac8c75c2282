#include "presentation/profile_figures.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <format>

#include "presentation/chart.hpp"
#include "presentation/layer_reader.hpp"
#include "presentation/markup.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

std::string get_basin_letter(std::size_t index) { return {static_cast<char>('A' + index)}; }

/// Describes the fit in the object `prefix` of `report`, or returns an empty string if there is none.
std::string describe_concavity_fit(const ReportReader& report, const std::string& prefix) {
  if (!report.has_value(prefix + "fitted")) return "";
  const auto format_value = [&](const char* key) {
    return format_decimals(report.get_number(prefix + key), 2);
  };
  const std::string interval =
      report.has_value(prefix + "lower_bound") && report.has_value(prefix + "upper_bound")
          ? std::format("95 % interval {} to {}; ", format_value("lower_bound"), format_value("upper_bound"))
          : "";
  return std::format("{} ({}{} tributaries)", format_value("fitted"), interval,
                     format_quantity(report.get_number(prefix + "tributary_count")));
}

/// Plots the elevation of each stem of `basin` against its series `x_key`, which is in metres.
Chart plot_stems(const ReportReader& basin, const std::string& x_key, const std::string& x_title) {
  const std::vector<ReportReader> stems = basin.get_objects("stems");
  std::vector<std::vector<ChartPoint>> lines;
  std::vector<ChartPoint> points;
  for (const ReportReader& stem : stems) {
    const auto positions = stem.get_numbers(x_key);
    const auto elevations = stem.get_numbers("elevation_m");
    std::vector<ChartPoint>& line = lines.emplace_back();
    for (std::size_t i = 0; i < positions.size(); ++i) line.push_back({positions[i], elevations.at(i)});
    points.append_range(line);
  }
  auto [x_range, elevation_range] = measure_ranges(points);
  x_range.include(0);
  const bool uses_kilometres = x_range.max >= 2000;
  Chart chart(Axis::create_linear(x_title + (uses_kilometres ? " (km)" : " (m)"), x_range,
                                  uses_kilometres ? 1000 : 1),
              Axis::create_linear("Elevation (m)", elevation_range), 190);
  for (std::size_t i = 1; i < lines.size(); ++i) chart.draw_line("tributary", lines[i]);
  chart.draw_line("trunk", lines.front());
  chart.add_legend_entry("trunk", Chart::Symbol::line, "Trunk");
  if (lines.size() > 1) chart.add_legend_entry("tributary", Chart::Symbol::line, "Tributaries");

  std::vector<std::pair<double, ChartPoint>> knickpoints;
  for (std::size_t i = 0; i < stems.size(); ++i) {
    for (const ReportReader& point : stems[i].get_objects("knickpoints")) {
      knickpoints.emplace_back(std::abs(point.get_number("height_m")),
                               lines[i].at(static_cast<std::size_t>(point.get_number("index"))));
    }
  }
  if (knickpoints.empty()) return chart;
  std::ranges::sort(knickpoints, std::greater{});
  const double max_height = knickpoints.front().first;
  for (const auto& [height, point] : knickpoints) {
    chart.draw_marker("knickpoint", Chart::Symbol::triangle, point,
                      max_height > 0 ? std::max(7 * std::sqrt(height / max_height), 3.5) : 3.5);
  }
  chart.add_legend_entry("knickpoint", Chart::Symbol::triangle,
                         "Knickpoints, ≤ " + format_length(max_height));
  return chart;
}

}  // namespace

std::string render_profile_section(const ReportReader& report) {
  const auto basins = report.get_objects("profiles/basins");
  const auto fits = report.get_objects("concavity/basins");
  const std::string reference = format_quantity(report.get_number("concavity/reference"));
  std::string figures;
  for (std::size_t i = 0; i < basins.size(); ++i) {
    const std::string name = "Basin " + get_basin_letter(i);
    Chart chi_plot = plot_stems(basins[i], "chi_m", "χ");
    chi_plot.draw_corner_label("θ = " + reference);
    std::string caption = "The outlet is on reach " + basins[i].get_string("reach_id") + ".";
    if (i < fits.size()) {
      const std::string fit = describe_concavity_fit(fits[i], "");
      caption += fit.empty() ? " Too few tributaries to fit a concavity." : " Fitted concavity: " + fit + ".";
    }
    figures +=
        format_figure(name + " <small>" + format_ground_area(basins[i].get_number("area_m2")) + "</small>",
                      "<div class=\"panels\">" +
                          plot_stems(basins[i], "distance_m", "Distance from the outlet")
                              .render_svg(name + ": long profile") +
                          chi_plot.render_svg(name + ": chi plot") + "</div>",
                      caption, basins.size() == 1 ? "double" : "");
  }
  std::string introduction =
      "The long profile and the chi plot of the largest basins, with their largest tributaries. χ is "
      "integrated "
      "with a concavity θ of " +
      reference +
      " and a reference area of 1 m², so the gradient of a chi plot is the normalised steepness. Elevations "
      "are "
      "smoothed.";
  if (figures.contains("knickpoint")) introduction += " A knickpoint's marker grows with its height.";
  if (const std::string fit = describe_concavity_fit(report, "concavity/"); !fit.empty())
    introduction += " The concavity that fits the entire DEM is " + fit + ".";
  return format_section("Channel profiles", figures, introduction);
}

std::vector<MapMarker> locate_profile_basins(const FinishedMap& map, const ReportReader& report) {
  const auto basins = report.get_objects("profiles/basins");
  const MappedProduct* network = map.find_product("network");
  if (basins.empty() || network == nullptr) return {};
  LayerReader reader(*network);
  OGRLayer* outlets = reader.find_layer("outlets");
  std::vector<MapMarker> markers;
  for (std::size_t i = 0; outlets != nullptr && i < basins.size(); ++i) {
    outlets->SetAttributeFilter(("reach_id = " + basins[i].get_string("reach_id")).c_str());
    for (const auto& feature : *outlets) {
      const OGRPoint& point = *feature->GetGeometryRef()->toPoint();
      markers.push_back({{point.getX(), point.getY()}, get_basin_letter(i), "basin"});
    }
  }
  return markers;
}

}  // namespace thalweg
