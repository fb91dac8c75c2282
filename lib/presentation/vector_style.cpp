#include "presentation/vector_style.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "presentation/cartography.hpp"
#include "presentation/colour_scale.hpp"
#include "presentation/layer_reader.hpp"
#include "presentation/markup.hpp"

namespace thalweg {
namespace {

constexpr Colour outlet_colour = Colour::from_rgb(0x0c1c52);
constexpr Colour path_colour = Colour::from_rgb(0xb2182b);
constexpr Colour neutral_colour = Colour::from_rgb(0x505050);

constexpr std::array<std::uint32_t, 4> length_ramp{0xfff7c9, 0xf5c063, 0xcf6a2d, 0x6e2410};

/// Writes QGIS expressions that depend on the map's scale.
class ScaleRules {
 public:
  /// `crs` is that of the layers, and may be null.
  explicit ScaleRules(const OGRSpatialReference* crs)
      : has_true_scale_(is_on_globe(crs)),
        // In a project without a CRS, QGIS takes coordinates for degrees, and its scale would hide every
        // river. There the scale is estimated for metres, on a map that is 0.27 m wide.
        scale_(get_longitude_period(crs) > 0
                   ? "@map_scale"
                   : "if(@map_crs_acronym IS NULL, @map_extent_width / 0.27, @map_scale)") {}

  /// cartography::to_map_area() of the field `area_m2`.
  [[nodiscard]] std::string format_map_area() const {
    return std::format(R"("area_m2" * 1e6 / {} ^ 2)", scale_);
  }

  [[nodiscard]] std::string format_scale_test(double max_scale) const {
    return std::format("{} <= {}", scale_, format_digits(max_scale));
  }

  /// Selects the features whose catchment covers `min_map_area` mm², and all of them from `detail_scale` on.
  /// The right side is the same for every feature, so QGIS can pass the filter to the data source.
  [[nodiscard]] std::string format_catchment_filter(double min_map_area, double detail_scale) const {
    return std::format(R"("area_m2" >= if({}, 0, {} * {} ^ 2 / 1e6))", format_scale_test(detail_scale),
                       min_map_area, scale_);
  }

  /// Returns a style that draws `symbol_layer` from `max_scale` on.
  [[nodiscard]] VectorStyle make_limited_style(const SymbolLayer& symbol_layer, double max_scale) const {
    // QGIS shows a layer's own limit in the legend, but that limit needs the true scale.
    return {.rules = {{.filter = has_true_scale_ ? "" : format_scale_test(max_scale),
                       .symbol_layers = {symbol_layer}}},
            .max_scale = has_true_scale_ ? max_scale : 0};
  }

 private:
  bool has_true_scale_;
  std::string scale_;
};

std::string format_qgis_colour(const Colour& colour, float opacity = 1) {
  return std::format("{:.0f},{:.0f},{:.0f},{:.0f}", colour.red, colour.green, colour.blue,
                     colour.alpha * opacity);
}

SymbolLayer make_marker(const std::string& shape, const Colour& colour, double size,
                        const Colour& outline_colour = white, double outline_width = 0.2) {
  return {"SimpleMarker",
          {{"name", shape},
           {"color", format_qgis_colour(colour)},
           {"size", format_digits(size)},
           {"outline_color", format_qgis_colour(outline_colour)},
           {"outline_width", format_digits(outline_width)}}};
}

SymbolLayer make_line(const Colour& colour, double width) {
  return {"SimpleLine",
          {{"line_color", format_qgis_colour(colour)},
           {"line_width", format_digits(width)},
           {"capstyle", "round"},
           {"joinstyle", "round"}}};
}

SymbolLayer make_fill(const Colour& colour, float opacity, const Colour& outline_colour,
                      double outline_width) {
  return {"SimpleFill",
          {{"color", format_qgis_colour(colour, opacity)},
           {"outline_color", format_qgis_colour(outline_colour)},
           {"outline_width", format_digits(outline_width)},
           {"joinstyle", "round"}}};
}

/// Gives each feature a hue. Hues step by the golden angle, as in get_category_colour().
SymbolLayer make_varied_fill(float opacity, const Colour& outline_colour, double outline_width) {
  SymbolLayer fill = make_fill(get_category_colour(1), opacity, outline_colour, outline_width);
  fill.expressions = {
      {"fillColor", std::format("color_hsva(($id * 137.508) % 360, 60, 90, {:.0f})", 255 * opacity)}};
  return fill;
}

VectorStyle make_single_style(std::vector<SymbolLayer> symbol_layers, std::string filter = {}) {
  return {.rules = {{.filter = std::move(filter), .symbol_layers = std::move(symbol_layers)}}};
}

VectorStyle make_reach_style(const MappedLayer& layer, const ScaleRules& scale, double detail_scale) {
  using namespace cartography;
  SymbolLayer line = make_line(river_blue, 0.5);
  line.expressions = {
      {"outlineWidth",
       std::format("min({} + {} * log10(max({} / {}, 1)), {})", min_river_width, river_width_per_decade,
                   scale.format_map_area(), min_river_catchment, max_river_width)}};
  return make_single_style({line},
                           std::format(R"("{}" = 0 AND {})", get_stored_field_name(layer, "water_body_id"),
                                       scale.format_catchment_filter(min_river_catchment, detail_scale)));
}

/// A cut is often shorter than a pixel, so a ring marks it.
VectorStyle make_cut_style(SymbolLayer::Settings ring_expressions = {}, std::string filter = {}) {
  using namespace cartography;
  SymbolLayer ring = make_marker("circle", transparent, cut_ring_diameter, cut_colour, cut_ring_width);
  ring.is_on_line = true;
  ring.expressions = std::move(ring_expressions);
  return make_single_style({make_line(cut_colour, cut_width), ring}, std::move(filter));
}

VectorStyle make_water_style() {
  return make_single_style({make_fill(cartography::water_colour, 1, river_blue, cartography::shore_width)});
}

VectorStyle choose_network_style(const MappedLayer& layer, const ScaleRules& scale, double detail_scale) {
  using namespace cartography;
  if (layer.name == "water_bodies") return make_water_style();
  if (layer.name == "reaches") return make_reach_style(layer, scale, detail_scale);
  if (layer.name == "breaches") {
    // The user's own lines are always drawn.
    return make_cut_style(
        {{"enabled", scale.format_scale_test(cut_ring_scale_factor * detail_scale)}},
        scale.format_catchment_filter(min_cut_catchment, detail_scale) + R"( OR "source" = 'burn')");
  }
  if (layer.name == "outlets") {
    return make_single_style({make_marker("circle", outlet_colour, outlet_diameter)},
                             scale.format_catchment_filter(min_outlet_catchment, detail_scale));
  }
  if (layer.name == "heads")
    return scale.make_limited_style(make_marker("circle", head_colour, head_diameter), detail_scale);
  if (layer.name == "confluences") {
    return scale.make_limited_style(make_marker("circle", white, confluence_diameter, river_blue, 0.3),
                                    confluence_scale_factor * detail_scale);
  }
  if (layer.name == "basins") {
    return scale.make_limited_style(
        make_fill(transparent, 0, divide_colour.interpolate(transparent, 0.2F), 0.16), detail_scale);
  }
  return make_single_style({make_varied_fill(0.13F, divide_colour, divide_width)});
}

/// Has a rule for each class of `field_name`, and one for null.
template <class MakeSymbol>
VectorStyle make_graduated_style(const MappedLayer& layer, const std::string& field_name,
                                 const std::string& unit, Ramp ramp, LayerReader& reader,
                                 const MakeSymbol& make_symbol) {
  const std::string field = "\"" + get_stored_field_name(layer, field_name) + "\"";
  const ColourScale scale = make_quantile_scale(ramp, reader.read_values(layer.name, field_name));
  VectorStyle style;
  for (std::size_t i = 0; i < scale.stops.size(); ++i) {
    std::string filter =
        i == 0 ? field + " IS NOT NULL" : field + " > " + format_digits(scale.stops[i - 1].value);
    if (i + 1 < scale.stops.size()) filter += " AND " + field + " <= " + format_digits(scale.stops[i].value);
    style.rules.push_back({scale.describe_interval(i, unit), filter, {make_symbol(scale.stops[i].colour)}});
  }
  style.rules.push_back({"No value", field + " IS NULL", {make_symbol(Colour::from_rgb(0xb0b0b0))}});
  return style;
}

/// Depressions nest, so each is translucent, and deeper parts are darker.
VectorStyle make_depression_style(const ScaleRules& scale) {
  const Colour fill_colour = Colour::from_rgb(0x4287c8);
  const std::string is_visible = std::format("{} >= 0.5", scale.format_map_area());
  return {
      .rules = {{"Overflows",
                 R"(NOT "closed" AND )" + is_visible,
                 {make_fill(fill_colour, 0.22F, river_blue, 0.1)}},
                {"Closed", R"("closed")", {make_fill(fill_colour, 0.22F, cartography::head_colour, 0.35)}}},
      .descending_order = R"("area_m2")"};
}

VectorStyle make_watershed_style(const ScaleRules& scale) {
  VectorStyle style = make_single_style({make_varied_fill(0.15F, cartography::divide_colour, 0.5)});
  style.descending_order = R"("area_m2")";
  style.label_expression = std::format(R"(if({} >= 60, "watershed", NULL))", scale.format_map_area());
  return style;
}

/// Draws the knickpoints on the rivers that the scale shows, and the highest ones at every scale.
VectorStyle make_knickpoint_style(const ScaleRules& scale, std::vector<float> heights) {
  constexpr std::size_t always_drawn_count = 30;
  SymbolLayer marker = make_marker("triangle", path_colour, 3);
  marker.expressions = {{"size", R"(min(1.8 + 0.2 * sqrt(abs("height_m")), 5))"}};
  std::string filter;
  if (heights.size() > always_drawn_count) {
    std::ranges::sort(heights, std::greater{});
    filter = std::format(R"({} OR "height_m" >= {})",
                         scale.format_catchment_filter(cartography::min_river_catchment, 0),
                         format_digits(heights[always_drawn_count - 1], 4));
  }
  VectorStyle style = make_single_style({marker}, filter);
  style.descending_order = R"("height_m")";
  return style;
}

VectorStyle choose_layer_style(const MappedLayer& layer, const ScaleRules& scale, LayerReader& reader) {
  if (layer.name == "water_bodies") return make_water_style();
  if (layer.name == "breaches") return make_cut_style();
  if (layer.name == "crossings") {
    const std::string discharge = get_stored_field_name(layer, "peak_discharge_m3_s");
    return make_cut_style(
        {{"size", std::format(R"(min(2.4 + 2 * log10(1 + 10 * abs("{}")), 8))", discharge)}});
  }
  if (layer.name == "depressions") return make_depression_style(scale);
  if (layer.name == "watersheds") return make_watershed_style(scale);
  if (layer.name == "longest_paths") return make_single_style({make_line(path_colour, 0.45)});
  if (layer.name == "knickpoints")
    return make_knickpoint_style(scale, reader.read_values(layer.name, "height_m"));
  if (layer.name == "hillslopes") {
    return make_graduated_style(layer, "length_m", " m", length_ramp, reader, [&](const Colour& colour) {
      SymbolLayer fill = make_fill(colour, 0.7F, neutral_colour, 0.1);
      // Outlines would hide the colours of small polygons.
      fill.expressions = {
          {"outlineStyle", std::format("if({} >= 40, 'solid', 'no')", scale.format_map_area())}};
      return fill;
    });
  }
  if (layer.name == "profiles") {
    return make_graduated_style(layer, "steepness", "", line_ramp, reader, [](const Colour& colour) {
      return make_marker("circle", colour, 1.3, transparent);
    });
  }
  if (layer.geometry == Geometry::polygons)
    return make_single_style({make_varied_fill(0.35F, neutral_colour.interpolate(transparent, 0.4F), 0.1)});
  if (layer.geometry == Geometry::line || layer.geometry == Geometry::line_z)
    return make_single_style({make_line(river_blue, 0.18)});
  const bool is_outlet = layer.name == "profile_basins";
  VectorStyle style =
      make_single_style({make_marker("circle", is_outlet ? outlet_colour : cartography::head_colour, 2.6)});
  if (is_outlet) style.label_expression = R"("basin")";
  return style;
}

}  // namespace

std::vector<VectorStyle> choose_vector_styles(const MappedProduct& mapped) {
  LayerReader reader(mapped);
  const ScaleRules scale(reader.find_crs(mapped.layers.front().name));
  const double detail_scale = reader.measure_detail_scale();
  std::vector<VectorStyle> styles;
  for (const MappedLayer& layer : mapped.layers) {
    styles.push_back(mapped.product->style == Style::network
                         ? choose_network_style(layer, scale, detail_scale)
                         : choose_layer_style(layer, scale, reader));
  }
  return styles;
}

}  // namespace thalweg
