#include "presentation/chart.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "presentation/markup.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

constexpr double plot_top = 10;
constexpr double plot_right = Chart::width - 18;
constexpr double legend_left = 6;
constexpr double legend_row_height = 16;
constexpr int max_interval_count = 6;
/// Absorbs the rounding error of a limit that is a multiple of the step.
constexpr double tick_tolerance = 1e-6;

/// Estimates the width of `markup` in SVG units, since the browser chooses the font.
double estimate_text_width(const std::string& markup) {
  double text_width = 0;
  char closing_character = 0;
  for (const char character : markup) {
    const auto byte = static_cast<unsigned char>(character);
    if (closing_character != 0) {
      if (character == closing_character) closing_character = 0;
    } else if (character == '<') {
      closing_character = '>';
    } else if (byte >= 0xe3) {  // The first byte of an East Asian character or an emoji.
      text_width += 11;
    } else if ((byte & 0xc0) != 0x80) {
      if (std::string_view(" ,.fijlrt").contains(character)) {
        text_width += 3.3;
      } else {
        text_width +=
            (character >= 'A' && character <= 'Z') || character == 'm' || character == 'w' ? 8.5 : 6.1;
      }
      if (character == '&') closing_character = ';';
    }
  }
  return text_width;
}

std::string format_symbol(const std::string& css_class, Chart::Symbol symbol, const ChartPoint& centre,
                          double radius) {
  const auto [x, y] = centre;
  switch (symbol) {
    case Chart::Symbol::line:
      return format_svg_path(css_class, "M" + format_svg_point(x - 8, y) + "h16");
    case Chart::Symbol::box:
      return format_svg_path(css_class, "M" + format_svg_point(x - 7, y - 4.5) + "h14v9h-14Z");
    case Chart::Symbol::triangle:
      return format_svg_path(css_class, "M" + format_svg_point(x, y + radius) + "L" +
                                            format_svg_point(x - 0.87 * radius, y - radius / 2) + "L" +
                                            format_svg_point(x + 0.87 * radius, y - radius / 2) + "Z");
    case Chart::Symbol::dot:
      return std::format(R"(<circle class="{}" cx="{:.4g}" cy="{:.4g}" r="{:.2g}"/>)", css_class, x, y,
                         radius);
  }
  std::unreachable();
}

double choose_plot_left(const Axis& y_axis) {
  double label_width = 0;
  for (const Axis::Tick& tick : y_axis.create_ticks())
    label_width = std::max(label_width, estimate_text_width(tick.label));
  return std::max(54.0, std::ceil(label_width) + 26);
}

}  // namespace

std::array<ValueRange, 2> measure_ranges(std::span<const ChartPoint> points) {
  std::array<ValueRange, 2> ranges;
  for (const auto& [x, y] : points) {
    ranges[0].include(x);
    ranges[1].include(y);
  }
  return ranges;
}

Axis Axis::create_linear(std::string title, ValueRange range, double unit_size) {
  const double min_value = range.min / unit_size;
  const double max_value = range.max / unit_size;
  Axis axis;
  axis.title_ = std::move(title);
  axis.unit_size_ = unit_size;
  // Three decimals are the limit, so that rounding noise in a constant series is not magnified.
  axis.step_ = round_up_to_step(std::max((max_value - min_value) / max_interval_count, 0.001));
  axis.low_ = std::floor(min_value / axis.step_ + tick_tolerance) * axis.step_;
  axis.high_ =
      std::max(std::ceil(max_value / axis.step_ - tick_tolerance) * axis.step_, axis.low_ + axis.step_);
  return axis;
}

Axis Axis::create_logarithmic(std::string title, ValueRange range) {
  Axis axis;
  axis.title_ = std::move(title);
  axis.is_logarithmic_ = true;
  axis.low_ = std::floor(std::log10(range.min) + tick_tolerance);
  axis.high_ = std::max(std::ceil(std::log10(range.max) - tick_tolerance), axis.low_ + 1);
  axis.step_ = std::ceil((axis.high_ - axis.low_) / 8);
  return axis;
}

Axis Axis::create_time(double duration) {
  const TimeUnit unit = choose_time_unit(duration);
  Axis axis = create_linear(std::format("Time ({})", unit.symbol), {0, duration}, unit.seconds);
  axis.high_ = duration / unit.seconds;
  return axis;
}

double Axis::get_fraction(double value) const {
  return ((is_logarithmic_ ? std::log10(value) : value / unit_size_) - low_) / (high_ - low_);
}

ValueRange Axis::get_range() const {
  if (is_logarithmic_) return {std::pow(10, low_), std::pow(10, high_)};
  return {low_ * unit_size_, high_ * unit_size_};
}

std::vector<Axis::Tick> Axis::create_ticks() const {
  const bool has_decimal_labels = low_ >= -3 && high_ <= 3;
  const auto format_label = [&](double position) {
    if (!is_logarithmic_)
      return format_decimals(position, std::max(0, static_cast<int>(std::ceil(-std::log10(step_) - 0.01))));
    if (has_decimal_labels) return format_for_display(std::pow(10, position));
    return format_power_of_ten(static_cast<int>(position));
  };
  std::vector<Tick> ticks;
  const auto interval_count = static_cast<int>((high_ - low_) / step_ + tick_tolerance);
  for (int i = 0; i <= interval_count; ++i)
    ticks.push_back({i * step_ / (high_ - low_), format_label(low_ + i * step_)});
  for (int decade = 0; is_logarithmic_ && step_ == 1 && decade < interval_count; ++decade) {
    for (int multiple = 2; multiple < 10; ++multiple) {
      // An axis of few decades also labels the multiples 2 and 5.
      const bool has_label = interval_count <= 2 && has_decimal_labels && (multiple == 2 || multiple == 5);
      ticks.push_back({(decade + std::log10(multiple)) / interval_count,
                       has_label ? format_for_display(multiple * std::pow(10, low_ + decade)) : ""});
    }
  }
  return ticks;
}

std::string Chart::get_series_class(std::size_t index) { return std::format("series series{}", index); }

Chart::Chart(Axis x_axis, Axis y_axis, double plot_height)
    : x_axis_(std::move(x_axis)),
      y_axis_(std::move(y_axis)),
      plot_left_(choose_plot_left(y_axis_)),
      plot_bottom_(plot_top + plot_height),
      // The cursor starts at the end of the row of the axis title.
      legend_cursor_{width, plot_bottom_ + 35} {}

ChartPoint Chart::to_svg_point(const ChartPoint& point) const {
  return {std::lerp(plot_left_, plot_right, x_axis_.get_fraction(point[0])),
          std::lerp(plot_bottom_, plot_top, y_axis_.get_fraction(point[1]))};
}

std::string Chart::format_position(const ChartPoint& point) const {
  const auto [x, y] = to_svg_point(point);
  return format_svg_point(x, y);
}

std::string Chart::format_polyline(std::span<const ChartPoint> points) const {
  std::string commands;
  for (const ChartPoint& point : points) commands += (commands.empty() ? "M" : "L") + format_position(point);
  return commands;
}

std::string Chart::format_box(const ChartPoint& first, const ChartPoint& second) const {
  return format_polyline(
             std::array<ChartPoint, 4>{first, {first[0], second[1]}, second, {second[0], first[1]}}) +
         "Z";
}

void Chart::draw_path(const std::string& css_class, const std::string& commands) {
  marks_ += format_svg_path(css_class, commands);
}

void Chart::draw_line(const std::string& css_class, std::span<const ChartPoint> points) {
  draw_path(css_class, format_polyline(points));
}

void Chart::draw_dots(const std::string& css_class, std::span<const ChartPoint> points) {
  std::string commands;
  for (const ChartPoint& point : points) commands += "M" + format_position(point) + "h0";
  draw_path(points.size() > 500 ? css_class + " many" : css_class, commands);
}

void Chart::draw_marker(const std::string& css_class, Symbol symbol, const ChartPoint& point, double radius) {
  marks_ += format_symbol(css_class, symbol, to_svg_point(point), radius);
}

void Chart::draw_corner_label(const std::string& label) {
  marks_ += format_svg_text(plot_left_ + 8, plot_top + 16, label, "start haloed");
}

void Chart::add_legend_entry(const std::string& css_class, Symbol symbol, const std::string& label) {
  auto& [x, y] = legend_cursor_;
  const double symbol_width = css_class.empty() ? 0 : 20;
  const double entry_width = symbol_width + estimate_text_width(label);
  if (css_class.empty() || x + entry_width > width) {
    x = legend_left;
    y += legend_row_height + (legend_.empty() ? 4 : 0);
  }
  if (!css_class.empty()) legend_ += format_symbol(css_class, symbol, {x + 8, y - 4}, 4);
  legend_ += format_svg_text(x + symbol_width, y, label, "start");
  x += entry_width + 11;
}

std::array<std::string, 2> Chart::draw_grid_and_frame() const {
  std::string grid;
  std::string frame = std::format("M{}H{}V{}H{}Z", format_svg_point(plot_left_, plot_top), plot_right,
                                  plot_bottom_, plot_left_);
  std::string labels;
  for (const auto& [fraction, label] : x_axis_.create_ticks()) {
    const double x = std::lerp(plot_left_, plot_right, fraction);
    frame += "M" + format_svg_point(x, plot_bottom_) + (label.empty() ? "v2" : "v4");
    if (label.empty()) continue;
    grid += "M" + format_svg_point(x, plot_bottom_) + "L" + format_svg_point(x, plot_top);
    labels += format_svg_text(x, plot_bottom_ + 18, label, "tick-x");
  }
  for (const auto& [fraction, label] : y_axis_.create_ticks()) {
    const double y = std::lerp(plot_bottom_, plot_top, fraction);
    frame += "M" + format_svg_point(plot_left_, y) + (label.empty() ? "h-2" : "h-4");
    if (label.empty()) continue;
    grid += "M" + format_svg_point(plot_left_, y) + "L" + format_svg_point(plot_right, y);
    labels += format_svg_text(plot_left_ - 7, y + 4, label, "tick-y");
  }
  labels += format_svg_text((plot_left_ + plot_right) / 2, plot_bottom_ + 35, x_axis_.get_title(), "title") +
            "<g transform=\"rotate(-90)\">" +
            format_svg_text(-(plot_top + plot_bottom_) / 2, 12, y_axis_.get_title(), "title") + "</g>";
  return {format_svg_path("grid", grid), format_svg_path("frame", frame) + labels};
}

std::string Chart::render_svg(const std::string& name) const {
  const auto [grid, frame] = draw_grid_and_frame();
  return format_svg(name, legend_cursor_[1] + 6,
                    grid + marks_ + frame + "<g class=\"legend\">" + legend_ + "</g>");
}

std::string format_power_of_ten(int exponent) {
  return R"(10<tspan dy="-5" font-size="8">)" + format_decimals(exponent, 0) + "</tspan>";
}

std::string format_svg_point(double x, double y) { return std::format("{:.4g} {:.4g}", x, y); }

std::string format_svg_path(const std::string& css_class, const std::string& commands) {
  return commands.empty() ? "" : "<path class=\"" + css_class + "\" d=\"" + commands + "\"/>";
}

std::string format_svg_text(double x, double y, const std::string& content, const std::string& css_class) {
  return std::format(R"(<text x="{:.4g}" y="{:.4g}" class="{}">{}</text>)", x, y, css_class, content);
}

std::string format_svg(const std::string& name, double height, const std::string& content) {
  return std::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", Chart::width, height,
                     name, content);
}

}  // namespace thalweg
