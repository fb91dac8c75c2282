#include "presentation/simulation_figures.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "presentation/gauge_figures.hpp"
#include "presentation/markup.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

/// Returns the vertices of a step function that has one of `values` in each `interval`, and ends at 0.
std::vector<ChartPoint> create_step_line(const std::vector<double>& values, double interval) {
  std::vector<ChartPoint> points{{0, 0}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    points.push_back({static_cast<double>(i) * interval, values[i]});
    points.push_back({static_cast<double>(i + 1) * interval, values[i]});
  }
  points.push_back({points.back()[0], 0});
  return points;
}

std::string render_rain_figure(const ReportReader& report, double duration) {
  if (!report.has_value("water/hyetograph")) return "";
  const double interval = report.get_number("water/hyetograph/interval_s");
  const auto rain = create_step_line(report.get_numbers("water/hyetograph/rain_mm_h"), interval);
  const auto losses = create_step_line(report.get_numbers("water/hyetograph/loss_mm_h"), interval);
  ValueRange range = measure_ranges(rain)[1];
  const double max_loss = measure_ranges(losses)[1].max;
  range.include(max_loss);
  range.max *= 1.05;  // Keeps constant rain below the frame.
  Chart chart(Axis::create_time(duration), Axis::create_linear("Rate (mm/h)", range), 210);
  chart.draw_line("rain", rain);
  chart.add_legend_entry("rain", Chart::Symbol::box, "Rain");
  if (max_loss > 0) {
    chart.draw_line("line loss", std::span(losses).subspan(1, losses.size() - 2));
    chart.add_legend_entry("line loss", Chart::Symbol::line, "Losses to the ground");
  }
  return format_figure("Rain", chart.render_svg("Hyetograph"), "Means over the DEM's area.");
}

std::string render_balance_figure(const ReportReader& report) {
  using Term = std::pair<const char*, const char*>;
  constexpr std::array<Term, 4> sources{{{"Water at the start", "initial_m3"},
                                         {"Rain", "rain_m3"},
                                         {"Inflows", "inflow_m3"},
                                         {"Entered by boundaries", "boundary_inflow_m3"}}};
  constexpr std::array<Term, 3> sinks{{{"Lost to the ground", "infiltration_m3"},
                                       {"Flowed out", "outflow_m3"},
                                       {"Water at the end", "stored_m3"}}};
  const auto get_volume = [&](const Term& term) {
    return std::fmax(report.get_number(std::string("water/") + term.second), 0.0);
  };
  const double total_volume =
      std::ranges::fold_left(sources | std::views::transform(get_volume), 0.0, std::plus{});
  if (!(total_volume > 0)) return "";
  // The total has five significant digits, or is an integer.
  const int decimal_count = std::clamp(4 - static_cast<int>(std::floor(std::log10(total_volume))), 0, 6);
  std::vector<std::vector<std::string>> rows;
  const auto add_rows = [&](std::string side, std::span<const Term> terms) {
    for (const Term& term : terms) {
      const double volume = get_volume(term);
      if (volume == 0) continue;
      rows.push_back({std::exchange(side, ""), term.first, format_decimals(volume, decimal_count),
                      format_decimals(100 * volume / total_volume, 1)});
    }
  };
  add_rows("In", sources);
  add_rows("Out", sinks);
  return format_figure(
      "Water balance", format_table({{"", "", true}, {"", "", true}, {"Volume", "m³"}, {"Share", "%"}}, rows),
      std::format(
          "The water that came in, {} m³, is accounted for to within {} %.",
          format_decimals(total_volume, decimal_count),
          format_decimals(
              std::max(std::ceil(1e6 * std::abs(report.get_number("water/balance_error"))), 1.0) / 1e4, 4)),
      "double");
}

std::string describe_crossing_size(const ReportReader& crossing) {
  const std::string width = format_quantity(crossing.get_number("width_m"));
  const std::string size = crossing.get_string("shape") == "circular"
                               ? "Ø " + width
                               : width + " × " + format_quantity(crossing.get_number("height_m"));
  return crossing.get_number("barrels") > 1 ? crossing.get_string("barrels") + " of " + size : size;
}

std::string render_crossing_section(const ReportReader& report, MapAnnotations& annotations) {
  constexpr std::size_t max_marker_count = 10;
  std::vector<std::vector<std::string>> rows;
  for (const ReportReader& crossing : report.get_objects("water/crossings")) {
    const auto format_field = [&](const char* key, int decimal_count) {
      return format_decimals(crossing.get_number(key), decimal_count);
    };
    const std::string label = "#" + crossing.get_string("id");
    if (rows.size() < max_marker_count)
      annotations.markers.push_back(
          {{crossing.get_number("x"), crossing.get_number("y")}, label, "crossing"});
    rows.push_back({label, crossing.get_string("name"), crossing.get_string("source"),
                    format_field("peak_discharge_m3_s", 3), format_field("max_headwater_m", 2),
                    describe_crossing_size(crossing), format_field("length_m", 1),
                    format_digits(crossing.get_number("x"), 8), format_digits(crossing.get_number("y"), 8)});
  }
  if (rows.empty()) return "";
  annotations.description +=
      rows.size() > max_marker_count
          ? std::format(" Squares are the {} crossings of largest peak flow.", max_marker_count)
          : " Squares are crossings.";
  std::string caption = "In order of peak flow. Coordinates are in the DEM's CRS.";
  const auto row_count = static_cast<double>(rows.size());
  if (const double total_count = report.get_number("water/crossing_count"); total_count > row_count) {
    caption += " These are " + describe_subset("largest", row_count, total_count) +
               "; the product <code>water-crossings</code> has them all.";
  }
  const std::string table = format_table({{"Crossing", "", true},
                                          {"Name", "", true},
                                          {"Source", "", true},
                                          {"Peak flow", "m³/s"},
                                          {"Greatest headwater", "m"},
                                          {"Opening", "m"},
                                          {"Length", "m"},
                                          {"x"},
                                          {"y"}},
                                         rows);
  return format_section("Crossings", format_figure("", table, caption, "full"));
}

/// Returns an empty string unless `value` is positive.
std::string format_positive_quantity(double value, const std::string& unit) {
  return value > 0 ? format_quantity(value, unit) : "";
}

}  // namespace

SimulationFigures render_storm_figures(const FinishedMap& map, const ReportReader& report) {
  if (!report.has_value("water")) return {};
  const double duration = report.get_number("options/duration");
  const GaugeRecords records = read_gauge_records(
      map, "water-gauges", {"discharge_m3_s", "depth_m", "speed_m_s", "level_m"}, duration);
  SimulationFigures figures;
  mark_gauges(records, figures.annotations);
  const std::string rain_figure = render_rain_figure(report, duration);
  figures.sections = render_hydrograph_section(records, duration) +
                     format_section(rain_figure.empty() ? "Volumes" : "Rain and volumes",
                                    rain_figure + render_balance_figure(report)) +
                     render_crossing_section(report, figures.annotations);
  const double rain_depth =
      std::ranges::fold_left(report.get_numbers("water/hyetograph/rain_mm_h"), 0.0, std::plus{}) *
      report.get_number("water/hyetograph/interval_s") / 3600;
  figures.summary =
      format_entry("Duration", format_duration(duration)) +
      format_entry("Rain", format_positive_quantity(rain_depth, " mm")) +
      format_entry("Inflows", format_positive_quantity(report.get_number("water/inflow_m3"), " m³")) +
      format_entry("Greatest depth", format_quantity(report.get_number("water/greatest_depth_m"), " m")) +
      format_entry("Flowed out", format_quantity(report.get_number("water/outflow_m3"), " m³")) +
      format_entry("Water at the end", format_quantity(report.get_number("water/stored_m3"), " m³")) +
      format_entry("Crossings", format_positive_quantity(report.get_number("water/crossing_count"), ""));
  return figures;
}

SimulationFigures render_wave_figures(const FinishedMap& map, const ReportReader& report) {
  if (!report.has_value("waves")) return {};
  const double duration = report.get_number("options/duration");
  const GaugeRecords records = read_gauge_records(map, "wave-gauges", {"height_m"}, duration);
  SimulationFigures figures;
  mark_gauges(records, figures.annotations);
  figures.sections = render_wave_gauge_section(records, duration);
  figures.summary =
      format_entry("Duration", format_duration(duration)) +
      format_entry("Still water level", format_quantity(report.get_number("options/level"), " m")) +
      format_entry("Greatest wave height",
                   format_quantity(report.get_number("waves/greatest_height_m"), " m")) +
      format_entry("Water with waves above half its depth",
                   format_positive_quantity(100 * report.get_number("waves/nonlinear_share"), " %"));
  return figures;
}

}  // namespace thalweg
