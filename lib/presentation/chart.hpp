#pragma once

// The axes, frame and legend that all charts of report.html share. Charts are inline SVG, and their CSS
// classes are in report_style.hpp. Titles and labels are markup.

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace thalweg {

/// The x and y of a point, in the units of the data.
using ChartPoint = std::array<double, 2>;

/// The minimum and maximum of the values that an axis must cover.
struct ValueRange {
  double min = INFINITY;
  double max = -INFINITY;

  /// Ignores NaN.
  void include(double value) {
    min = std::fmin(min, value);
    max = std::fmax(max, value);
  }
  [[nodiscard]] bool is_empty() const { return !(min <= max); }
};

/// Returns the ranges of x and y.
std::array<ValueRange, 2> measure_ranges(std::span<const ChartPoint> points);

class Axis {
 public:
  struct Tick {
    double fraction = 0;
    std::string label;  ///< Empty for a minor tick.
  };

  /// Extends `range` to round numbers. The labels are values divided by `unit_size`.
  static Axis create_linear(std::string title, ValueRange range, double unit_size = 1);
  /// Extends `range`, which is positive, to powers of ten.
  static Axis create_logarithmic(std::string title, ValueRange range);
  /// Takes seconds from 0 to `duration`, and labels them in a unit that suits it.
  static Axis create_time(double duration);

  /// Returns the position of `value`, from 0 at the start of the axis to 1 at its end.
  [[nodiscard]] double get_fraction(double value) const;
  [[nodiscard]] ValueRange get_range() const;
  [[nodiscard]] std::vector<Tick> create_ticks() const;
  [[nodiscard]] const std::string& get_title() const { return title_; }

 private:
  std::string title_;
  bool is_logarithmic_ = false;
  double unit_size_ = 1;
  // In the unit of the labels, or in decades.
  double low_ = 0;
  double high_ = 1;
  double step_ = 1;
};

/// A chart with two axes. Marks are drawn in the order of the calls, and are not clipped.
class Chart {
 public:
  enum class Symbol { line, dot, box, triangle };

  static constexpr double width = 360;
  /// The number of distinct styles that get_series_class() returns.
  static constexpr std::size_t max_series_count = 7;

  /// Returns the CSS classes of a line. The colours are Okabe and Ito's, which colour-blind readers can
  /// distinguish.
  static std::string get_series_class(std::size_t index);

  Chart(Axis x_axis, Axis y_axis, double plot_height = 240);

  [[nodiscard]] const Axis& get_x_axis() const { return x_axis_; }
  [[nodiscard]] const Axis& get_y_axis() const { return y_axis_; }
  /// Returns the SVG coordinates of `point`, for a path command.
  [[nodiscard]] std::string format_position(const ChartPoint& point) const;
  /// Returns the path commands of a polyline.
  [[nodiscard]] std::string format_polyline(std::span<const ChartPoint> points) const;
  /// Returns the path commands of a rectangle with the opposite corners `first` and `second`.
  [[nodiscard]] std::string format_box(const ChartPoint& first, const ChartPoint& second) const;

  void draw_path(const std::string& css_class, const std::string& commands);
  void draw_line(const std::string& css_class, std::span<const ChartPoint> points);
  /// Draws smaller dots if there are many.
  void draw_dots(const std::string& css_class, std::span<const ChartPoint> points);
  /// `symbol` is Symbol::dot or Symbol::triangle, and `radius` is in SVG units.
  void draw_marker(const std::string& css_class, Symbol symbol, const ChartPoint& point, double radius);
  /// Writes `label` in the upper left corner of the plot area.
  void draw_corner_label(const std::string& label);

  /// An entry with an empty `css_class` is a title for the following entries, and starts a row.
  void add_legend_entry(const std::string& css_class, Symbol symbol, const std::string& label);

  /// Returns the SVG element. `name` is its accessible name.
  [[nodiscard]] std::string render_svg(const std::string& name) const;

 private:
  [[nodiscard]] ChartPoint to_svg_point(const ChartPoint& point) const;
  [[nodiscard]] std::array<std::string, 2> draw_grid_and_frame() const;

  Axis x_axis_;
  Axis y_axis_;
  double plot_left_;
  double plot_bottom_;
  std::string marks_;
  std::string legend_;
  ChartPoint legend_cursor_;
};

/// Returns the content of an SVG text element.
std::string format_power_of_ten(int exponent);
std::string format_svg_point(double x, double y);
/// Returns an empty string if `commands` is empty.
std::string format_svg_path(const std::string& css_class, const std::string& commands);
std::string format_svg_text(double x, double y, const std::string& content,
                            const std::string& css_class = "");
/// Returns an SVG element that is Chart::width wide.
std::string format_svg(const std::string& name, double height, const std::string& content);

}  // namespace thalweg
