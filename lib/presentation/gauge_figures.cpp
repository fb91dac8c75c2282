#include "presentation/gauge_figures.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "presentation/markup.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

/// Returns the gauge's number and name as markup. A long name is truncated, and the table has all of it.
std::string format_gauge_label(const GaugeRecord& gauge) {
  constexpr int max_character_count = 26;
  if (gauge.name.empty()) return "Gauge " + gauge.number;
  int character_count = 0;
  const auto end = std::ranges::find_if(gauge.name, [&](unsigned char byte) {
    return (byte & 0xc0) != 0x80 && ++character_count > max_character_count;
  });
  return gauge.number + " " + escape_markup({gauge.name.begin(), end}) + (end == gauge.name.end() ? "" : "…");
}

/// Says which gauges are charted and listed, unless all are.
std::string describe_gauge_selection(const GaugeRecords& records, std::size_t charted_count) {
  const auto describe = [&](const std::string& subject, std::size_t count) {
    if (std::cmp_greater_equal(count, records.total_count)) return std::string();
    return subject +
           describe_subset("first", static_cast<double>(count), static_cast<double>(records.total_count)) +
           " gauges. ";
  };
  return describe("The charts show ", charted_count) + describe("The table lists ", records.gauges.size());
}

/// Returns a range that includes 0 and the series `field_index` of all `gauges`.
ValueRange measure_gauge_range(std::span<const GaugeRecord> gauges, std::size_t field_index) {
  ValueRange range{0, 0};
  for (const GaugeRecord& gauge : gauges) {
    range.include(gauge.series[field_index].minimum[1]);
    range.include(gauge.series[field_index].maximum[1]);
  }
  return range;
}

/// Uses the unit of the time axis.
std::string format_gauge_time(double seconds, double duration) {
  return format_decimals(seconds / choose_time_unit(duration).seconds, 1);
}

}  // namespace

void mark_gauges(const GaugeRecords& records, MapAnnotations& annotations) {
  for (const GaugeRecord& gauge : records.gauges)
    annotations.markers.push_back({gauge.position, gauge.number, "gauge"});
  if (!records.gauges.empty()) annotations.description += " Numbered circles are gauges.";
}

std::string render_hydrograph_section(const GaugeRecords& records, double duration) {
  if (records.gauges.empty()) return "";
  const auto charted =
      std::span(records.gauges).first(std::min(records.gauges.size(), Chart::max_series_count));
  std::string figures;
  for (std::size_t field_index = 0;
       const auto& [title, unit] : {std::pair{"Discharge", "m³/s"}, {"Depth", "m"}, {"Speed", "m/s"}}) {
    Chart chart(
        Axis::create_time(duration),
        Axis::create_linear(std::format("{} ({})", title, unit), measure_gauge_range(charted, field_index)),
        210);
    for (std::size_t i = 0; i < charted.size(); ++i) {
      chart.draw_line(Chart::get_series_class(i), charted[i].series[field_index].points);
      chart.add_legend_entry(Chart::get_series_class(i), Chart::Symbol::line, format_gauge_label(charted[i]));
    }
    figures += format_figure(title, chart.render_svg(std::format("{} at gauges", title)), "");
    ++field_index;
  }
  std::vector<std::vector<std::string>> rows;
  for (const GaugeRecord& gauge : records.gauges) {
    const double peak_discharge = gauge.series[0].maximum[1];
    // In steady flow, the time of the maximum itself would be that of a rounding error.
    const auto peak = std::ranges::find_if(
        gauge.series[0].points, [&](const ChartPoint& point) { return point[1] >= 0.99 * peak_discharge; });
    rows.push_back({gauge.number, gauge.name, format_decimals(peak_discharge, 3),
                    peak_discharge > 0 ? format_gauge_time((*peak)[0], duration) : "",
                    format_decimals(gauge.series[1].maximum[1], 2),
                    format_decimals(gauge.series[3].maximum[1], 2),
                    format_decimals(gauge.series[2].maximum[1], 2)});
  }
  const std::string table = format_table({{"Gauge", "", true},
                                          {"Name", "", true},
                                          {"Peak discharge", "m³/s"},
                                          {"Time to peak", choose_time_unit(duration).symbol},
                                          {"Greatest depth", "m"},
                                          {"Greatest level", "m"},
                                          {"Greatest speed", "m/s"}},
                                         rows);
  return format_section("Hydrographs",
                        figures + format_figure("", table,
                                                describe_gauge_selection(records, charted.size()) +
                                                    "The time to peak ends at 99 % of the peak. "
                                                    "<code>water-gauges.gpkg</code> has every reading.",
                                                "full"));
}

std::string render_wave_gauge_section(const GaugeRecords& records, double duration) {
  constexpr std::size_t max_chart_count = 9;
  const auto charted = std::span(records.gauges).first(std::min(records.gauges.size(), max_chart_count));
  std::string figures;
  for (const GaugeRecord& gauge : charted) {
    Chart chart(Axis::create_time(duration),
                Axis::create_linear("Height (m)", measure_gauge_range(charted, 0)), 160);
    chart.draw_line("frame", {{{0, 0}, {duration, 0}}});
    chart.draw_line(Chart::get_series_class(0), gauge.series[0].points);
    figures += format_figure(format_gauge_label(gauge),
                             chart.render_svg("Wave height at gauge " + gauge.number), "");
  }
  std::vector<std::vector<std::string>> rows;
  for (const GaugeRecord& gauge : records.gauges) {
    const GaugeSeries& heights = gauge.series[0];
    rows.push_back({gauge.number, gauge.name, format_decimals(heights.maximum[1], 3),
                    format_gauge_time(heights.maximum[0], duration), format_decimals(heights.minimum[1], 3),
                    format_gauge_time(heights.minimum[0], duration)});
  }
  const char* time_unit = choose_time_unit(duration).symbol;
  const std::string table = format_table({{"Gauge", "", true},
                                          {"Name", "", true},
                                          {"Highest crest", "m"},
                                          {"Time of crest", time_unit},
                                          {"Lowest trough", "m"},
                                          {"Time of trough", time_unit}},
                                         rows);
  return format_section("Waves at gauges",
                        figures + format_figure("", table,
                                                describe_gauge_selection(records, charted.size()) +
                                                    "<code>wave-gauges.gpkg</code> has every reading.",
                                                "full"),
                        "The surface's height above still water.");
}

}  // namespace thalweg
