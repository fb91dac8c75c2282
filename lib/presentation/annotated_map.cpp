#include "presentation/annotated_map.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "presentation/chart.hpp"
#include "presentation/markup.hpp"
#include "presentation/overview.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

ChartPoint to_overview_pixel(const FinishedMap& map, const Viewport& viewport, const MapPoint& position) {
  const GridPoint point = map.dem.georeference().to_grid(position[0], position[1]);
  return {point.x * viewport.pixels_per_column, point.y * viewport.pixels_per_row};
}

/// Returns an SVG element that covers the map. Vertices within 2 pixels of the previous one are left out.
std::string format_line_overlay(const FinishedMap& map, const Viewport& viewport,
                                const std::vector<std::vector<MapPoint>>& lines,
                                const std::string& css_class) {
  constexpr double min_vertex_spacing = 2;
  std::string commands;
  for (const auto& line : lines) {
    ChartPoint previous{INFINITY, INFINITY};
    for (const MapPoint& position : line) {
      const ChartPoint pixel = to_overview_pixel(map, viewport, position);
      const bool is_near = std::hypot(pixel[0] - previous[0], pixel[1] - previous[1]) < min_vertex_spacing;
      if (is_near && &position != &line.back()) continue;
      commands += (&position == &line.front() ? "M" : "L") + format_svg_point(pixel[0], pixel[1]);
      previous = pixel;
    }
  }
  if (commands.empty()) return "";
  return std::format(R"(<svg viewBox="0 0 {} {}" preserveAspectRatio="none" aria-hidden="true">{}</svg>)",
                     viewport.width, viewport.height, format_svg_path(css_class, commands));
}

/// Markers are HTML, so that they keep their size on a narrow screen. Earlier ones are on top.
std::string format_markers(const FinishedMap& map, const Viewport& viewport,
                           const MapAnnotations& annotations) {
  std::string html;
  for (const MapMarker& marker : annotations.markers | std::views::reverse) {
    const auto [x, y] = to_overview_pixel(map, viewport, marker.position);
    html += std::format(R"(<span class="marker {}{}" style="left:{:.2f}%;top:{:.2f}%"><b>{}</b></span>)",
                        marker.css_class, x > 0.94 * viewport.width ? " flipped" : "",
                        100 * x / viewport.width, 100 * y / viewport.height, escape_markup(marker.label));
  }
  return html;
}

}  // namespace

std::string format_annotated_map(const FinishedMap& map, const MapImage& image,
                                 const MapAnnotations& annotations, const std::string& sidebar) {
  constexpr double max_side = 800;  // CSS pixels.
  const Viewport viewport = get_overview_viewport(map);
  const double map_width = static_cast<double>(map.dem.shape().column_count) * map.terrain.spacing.dx;
  const double scale_length = round_up_to_step(map_width / 8);
  const double up_azimuth = map.dem.georeference().get_up_azimuth();
  return fill_template(
      R"(<div class="top"><figure style="--width:{{width}}px">{{title}}<div class="map">
<img alt="{{name}}" src="{{source}}">{{annotations}}
<div class="scale" style="width:{{scale_percent}}%">{{scale_length}}</div></div>{{legend}}
<figcaption>{{caption}}</figcaption></figure>
<div class="sidebar">{{sidebar}}</div></div>
)",
      {{"width", format_digits(max_side * viewport.width / std::max(viewport.width, viewport.height), 4)},
       {"title", image.title.empty() ? "" : "<h3>" + image.title + "</h3>"},
       {"name", image.name},
       {"source", image.data_url},
       {"annotations", format_line_overlay(map, viewport, annotations.outlines, "outline") +
                           format_line_overlay(map, viewport, annotations.paths, "flow-path") +
                           format_markers(map, viewport, annotations)},
       {"scale_percent", format_digits(100 * scale_length / map_width, 4)},
       {"scale_length", format_length(scale_length)},
       {"legend", image.legend},
       {"caption", image.caption + annotations.description +
                       (up_azimuth == 0 ? " Grid north is up."
                                        : " Up is " + format_for_display(up_azimuth) + "° from grid north.")},
       {"sidebar", sidebar}});
}

}  // namespace thalweg
