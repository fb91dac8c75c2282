#include "presentation/map_figure.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "presentation/colour_scale.hpp"
#include "presentation/markup.hpp"
#include "presentation/report_elements.hpp"

namespace thalweg {
namespace {

std::string render_map_jpeg(const Viewport& viewport, const Preview& values, const ColourScale& scale,
                            const Preview& relief, float shading_strength) {
  const auto round_to_index = [](float position) { return static_cast<int>(std::lround(position)); };
  std::vector<std::pair<int, int>> columns(viewport.width);
  for (int x = 0; x < viewport.width; ++x) {
    columns[x] = {round_to_index(viewport.get_preview_column(values, x)),
                  round_to_index(viewport.get_preview_column(relief, x))};
  }
  std::vector<std::array<std::uint8_t, 3>> pixels(viewport.get_pixel_count(), {255, 255, 255});
  auto pixel = pixels.begin();
  for (int y = 0; y < viewport.height; ++y) {
    const float* value_row = values.get_row(round_to_index(viewport.get_preview_row(values, y)));
    const float* light_row = relief.get_row(round_to_index(viewport.get_preview_row(relief, y)));
    for (const auto& [value_column, light_column] : columns) {
      auto& [red, green, blue] = *pixel++;
      if (std::isnan(light_row[light_column])) continue;
      const Colour value_colour = scale.get_colour(value_row[value_column]);
      const Colour colour =
          Colour::from_rgb(0xf4f3f0).interpolate(value_colour, value_colour.alpha * (1.0F / 255));
      const float light = 1 - shading_strength * (1 - light_row[light_column]);
      red = static_cast<std::uint8_t>(colour.red * light);
      green = static_cast<std::uint8_t>(colour.green * light);
      blue = static_cast<std::uint8_t>(colour.blue * light);
    }
  }
  return encode_jpeg(viewport, std::move(pixels));
}

std::string format_css_colour(const Colour& colour) {
  return white.interpolate(colour, colour.alpha / 255).to_hex();
}

/// Abbreviates the large stops of a logarithmic scale, such as 3·10⁶, so that the labels do not overlap.
std::string format_legend_value(double value) {
  const int exponent = value >= 1e4 ? static_cast<int>(std::log10(value) + 1e-9) : 0;
  const double mantissa = value / std::pow(10, exponent);
  if (exponent == 0 || std::abs(mantissa - std::round(mantissa)) > 1e-6) return format_for_display(value);
  return (mantissa < 1.5 ? "" : format_for_display(mantissa) + "·") + "10<sup>" + std::to_string(exponent) +
         "</sup>";
}

/// Returns the labelled positions along a ramp, from 0 to 1, each with its value.
std::vector<std::pair<double, double>> choose_ramp_ticks(const ColourScale& scale, Style style) {
  const auto& stops = scale.stops;
  std::vector<std::pair<double, double>> ticks;
  if (scale.kind == ColourScale::Kind::uniform) {
    const double low = stops.front().value;
    const double range = stops.back().value - low;
    // Labels have three significant digits, and must differ.
    const double resolution = std::min(std::max(std::abs(low), std::abs(low + range)) / 100, 1.0);
    const double step = style == Style::compass ? 90 : round_up_to_step(std::max(range / 6, resolution));
    for (auto i = std::llround(std::ceil(low / step - 1e-6));
         static_cast<double>(i) < (low + range) / step + 1e-6; ++i)
      ticks.emplace_back((static_cast<double>(i) * step - low) / range, static_cast<double>(i) * step);
    if (ticks.size() < 2) return {{0, low}, {1, low + range}};
    return ticks;
  }
  // Beyond eight stops, which are then half decades, only powers of ten have labels.
  constexpr std::size_t max_label_count = 8;
  const std::size_t stride =
      stops.size() <= max_label_count ? 1 : 2 * (stops.size() / (2 * max_label_count + 1) + 1);
  const bool starts_at_three = stride > 1 && stops[1].value > 3.2 * stops[0].value;
  for (std::size_t i = starts_at_three ? 1 : 0; i < stops.size(); i += stride)
    ticks.emplace_back(static_cast<double>(i) / static_cast<double>(stops.size() - 1), stops[i].value);
  return ticks;
}

/// Draws the stops at equal spacing, so a logarithmic scale gets a logarithmic axis.
std::string format_legend(const ColourScale& scale, Style style) {
  const auto& stops = scale.stops;
  if (scale.kind == ColourScale::Kind::labels ||
      (scale.kind == ColourScale::Kind::classes && stops.size() > 12)) {
    return "";
  }
  std::string legend;
  const bool has_intervals = scale.kind == ColourScale::Kind::intervals;
  if (scale.kind == ColourScale::Kind::classes || has_intervals || style == Style::mask) {
    for (std::size_t i = 0; i < stops.size(); ++i) {
      legend += "<span><i style=\"background:" + format_css_colour(stops[i].colour) + "\"></i>" +
                (has_intervals ? escape_markup(scale.describe_interval(i, ""))
                               : format_for_display(stops[i].value)) +
                "</span>";
    }
    return "<div class=\"classes\">" + legend + "</div>";
  }
  std::string colours;
  for (const auto& stop : stops) colours += "," + format_css_colour(stop.colour);
  for (const auto& [fraction, value] : choose_ramp_ticks(scale, style))
    legend +=
        std::format(R"(<span style="left:{:.1f}%">{}</span>)", 100 * fraction, format_legend_value(value));
  return "<div class=\"ramp\" style=\"background:linear-gradient(90deg" + colours + ")\">" + legend +
         "</div>";
}

std::string describe_bands(const Layout& layout) {
  if (layout.bands.size() == 1) return "";
  const std::string count = std::to_string(layout.bands.size());
  return is_animated(layout) ? ", greatest of " + count + " frames" : ", first of " + count + " bands";
}

}  // namespace

MapImage render_map_image(const Viewport& viewport, const MappedProduct& raster, const Preview& relief) {
  const ColourScale scale = choose_colour_scale(raster);
  const Product& product = *raster.product;
  // Relief shading would be indistinguishable from the values of an illumination product.
  const float shading_strength = product.style == Style::shade ? 0 : 0.45F;
  const std::string unit = escape_markup(format_unit(raster.layout.bands.front().unit));
  const std::string file_name = escape_markup(raster.file_name);
  std::string help = product.help.substr(0, product.help.find(". "));
  if (!help.ends_with('.')) help += '.';
  return {.title = escape_markup(product.title) + (unit.empty() ? "" : " <small>" + unit + "</small>"),
          .name = "Map of " + file_name,
          .data_url = make_data_url(
              "image/jpeg", render_map_jpeg(viewport, raster.preview, scale, relief, shading_strength)),
          .legend = format_legend(scale, product.style),
          .caption =
              "<code>" + file_name + "</code>" + describe_bands(raster.layout) + ". " + escape_markup(help)};
}

Viewport get_figure_viewport(const FinishedMap& map) {
  const Preview& samples = map.terrain.slopes;
  return {map, std::clamp(std::max(samples.column_count, samples.row_count), 256, 420)};
}

std::string format_map_figure(const MapImage& image) {
  return format_figure(image.title,
                       "<img alt=\"" + image.name + "\" src=\"" + image.data_url + "\">" + image.legend,
                       image.caption);
}

}  // namespace thalweg
