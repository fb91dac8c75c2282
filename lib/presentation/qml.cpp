#include "presentation/qml.hpp"

#include <cmath>
#include <format>
#include <limits>
#include <utility>

#include "platform/strings.hpp"
#include "presentation/colour_scale.hpp"
#include "presentation/markup.hpp"

namespace thalweg {
namespace {

/// The document declares the oldest supported QGIS version, so that no version warns about a newer file.
std::string format_qml_document(const std::string& categories, const std::string& body,
                                const std::string& attributes = {}) {
  return fill_template(R"(<?xml version="1.0" encoding="UTF-8"?>
<qgis version="3.22.0" styleCategories="{{categories}}"{{attributes}}>
{{body}}</qgis>
)",
                       {{"categories", categories}, {"attributes", attributes}, {"body", body}});
}

std::string format_stop_elements(const ColourScale& scale, const std::string& tag, const std::string& unit) {
  std::string elements;
  for (std::size_t i = 0; i < scale.stops.size(); ++i) {
    const auto& [value, colour, name] = scale.stops[i];
    elements += fill_template(
        "<{{tag}} value=\"{{value}}\" color=\"{{colour}}\" alpha=\"{{alpha}}\" label=\"{{label}}\"/>\n",
        {{"tag", tag},
         {"value", format_digits(std::min<double>(value, std::numeric_limits<float>::max()))},
         {"colour", colour.to_hex()},
         {"alpha", std::to_string(std::lround(colour.alpha))},
         {"label",
          escape_markup(scale.kind == ColourScale::Kind::intervals ? scale.describe_interval(i, unit)
                                                                   : format_for_display(value) + unit)}});
  }
  return elements;
}

std::string format_raster_renderer(const ColourScale& scale, const std::string& unit) {
  if (scale.kind == ColourScale::Kind::classes) {
    return fill_template(R"(<rasterrenderer type="paletted" band="1" opacity="1">
<colorPalette>
{{stops}}</colorPalette>
</rasterrenderer>
)",
                         {{"stops", format_stop_elements(scale, "paletteEntry", "")}});
  }
  const bool has_intervals = scale.kind == ColourScale::Kind::intervals;
  return fill_template(
      R"(<rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="{{low}}" classificationMax="{{high}}">
<rastershader>
<colorrampshader colorRampType="{{type}}" clip="0" minimumValue="{{low}}" maximumValue="{{high}}">
{{stops}}<rampLegendSettings useContinuousLegend="{{bar}}" suffix="{{unit}}" orientation="2" direction="0"/>
</colorrampshader>
</rastershader>
</rasterrenderer>
)",
      {{"low", format_digits(scale.stops.front().value)},
       {"high", format_digits(scale.stops.end()[has_intervals ? -2 : -1].value)},
       {"type", has_intervals ? "DISCRETE" : "INTERPOLATED"},
       {"stops", format_stop_elements(scale, "item", unit)},
       {"bar", has_intervals || scale.kind == ColourScale::Kind::nonuniform ? "0" : "1"},
       {"unit", escape_markup(unit)}});
}

/// Temporal mode 3, a fixed time range per band, requires QGIS 3.38.
std::string format_temporal_ranges(const Layout& layout) {
  std::string ranges;
  int band_number = 0;
  for (const Band& band : layout.bands) {
    ranges += fill_template(
        "<range band=\"{{band}}\" begin=\"{{begin}}\" end=\"{{end}}\" includeBeginning=\"1\" "
        "includeEnd=\"0\"/>\n",
        {{"band", std::to_string(++band_number)},
         {"begin", band.metadata.at("TIME_BEGIN")},
         {"end", band.metadata.at("TIME_END")}});
  }
  return "<temporal enabled=\"1\" mode=\"3\" fetchMode=\"0\">\n<ranges>\n" + ranges +
         "</ranges>\n</temporal>\n";
}

std::string format_qml_option(const std::string& name, const std::string& value) {
  return "<Option type=\"QString\" name=\"" + name + "\" value=\"" + escape_markup(value) + "\"/>\n";
}

std::string format_symbol_element(const std::string& name, const std::vector<SymbolLayer>& symbol_layers);

/// `name` is unique in the document; QGIS names a nested symbol @SYMBOL@LAYER.
std::string format_symbol_layer_element(const std::string& name, SymbolLayer symbol_layer) {
  std::string nested_symbol;
  if (std::exchange(symbol_layer.is_on_line, false)) {
    nested_symbol = format_symbol_element(name, {symbol_layer});
    // QGIS 3.24 renamed "placement" to "placements".
    symbol_layer = {"MarkerLine", {{"placement", "centralpoint"}, {"placements", "CentralPoint"}}};
  }
  std::string settings;
  for (const auto& [key, value] : symbol_layer.settings) settings += format_qml_option(key, value);
  std::string properties;
  for (const auto& [property, expression] : symbol_layer.expressions) {
    properties +=
        fill_template(R"(<Option type="Map" name="{{property}}">
<Option type="bool" name="active" value="true"/>
<Option type="int" name="type" value="3"/>
{{expression}}</Option>
)",
                      {{"property", property}, {"expression", format_qml_option("expression", expression)}});
  }
  return fill_template(R"(<layer class="{{class}}" enabled="1">
<Option type="Map">
{{settings}}</Option>
<data_defined_properties><Option type="Map"><Option type="Map" name="properties">
{{properties}}</Option></Option></data_defined_properties>
{{nested_symbol}}</layer>
)",
                       {{"class", symbol_layer.layer_class},
                        {"settings", settings},
                        {"properties", properties},
                        {"nested_symbol", nested_symbol}});
}

std::string format_symbol_element(const std::string& name, const std::vector<SymbolLayer>& symbol_layers) {
  const std::string type =
      to_lower_case(symbol_layers.front().layer_class.substr(std::string_view("Simple").size()));
  std::string element = std::format("<symbol name=\"{}\" type=\"{}\" alpha=\"1\">\n", name, type);
  for (std::size_t i = 0; i < symbol_layers.size(); ++i)
    element += format_symbol_layer_element(std::format("@{}@{}", name, i), symbol_layers[i]);
  return element + "</symbol>\n";
}

std::string format_vector_renderer(const VectorStyle& style) {
  std::string rules;
  std::string symbols;
  for (std::size_t i = 0; i < style.rules.size(); ++i) {
    const auto& [label, filter, symbol_layers] = style.rules[i];
    rules += std::format("<rule key=\"rule{0}\" symbol=\"{0}\" label=\"{1}\" filter=\"{2}\"/>\n", i,
                         escape_markup(label), escape_markup(filter));
    symbols += format_symbol_element(std::to_string(i), symbol_layers);
  }
  const bool is_ordered = !style.descending_order.empty();
  const std::string order = "<orderby><orderByClause asc=\"0\" nullsFirst=\"0\">" +
                            escape_markup(style.descending_order) + "</orderByClause></orderby>\n";
  return fill_template(R"(<renderer-v2 type="RuleRenderer" enableorderby="{{is_ordered}}">
<rules key="root">
{{rules}}</rules>
<symbols>
{{symbols}}</symbols>
{{order}}</renderer-v2>
)",
                       {{"is_ordered", is_ordered ? "1" : "0"},
                        {"rules", rules},
                        {"symbols", symbols},
                        {"order", is_ordered ? order : ""}});
}

std::string format_labelling(const std::string& expression) {
  if (expression.empty()) return {};
  return fill_template(R"(<labeling type="simple"><settings>
<text-style fieldName="{{expression}}" isExpression="1" fontSize="9" fontWeight="75" textColor="40,30,20,255">
<text-buffer bufferDraw="1" bufferSize="0.7" bufferColor="255,255,255,255" bufferOpacity="0.8"/>
</text-style>
<placement placement="0" dist="1.5" centroidInside="1" centroidWhole="0"/>
<rendering drawLabels="1" obstacle="0"/>
</settings></labeling>
)",
                       {{"expression", escape_markup(expression)}});
}

}  // namespace

std::string format_raster_qml(const MappedProduct& raster) {
  const std::string unit = format_unit(raster.layout.bands.front().unit);
  const std::string pipe =
      "<pipe>\n" + format_raster_renderer(choose_colour_scale(raster), unit.empty() ? "" : " " + unit) +
      "</pipe>\n";
  if (is_animated(raster.layout))
    return format_qml_document("Symbology|Temporal", format_temporal_ranges(raster.layout) + pipe);
  return format_qml_document("Symbology", pipe);
}

std::string format_layer_qml(const VectorStyle& style) {
  return format_qml_document(
      "Symbology|Labeling|Rendering",
      format_vector_renderer(style) + format_labelling(style.label_expression),
      std::format(R"( labelsEnabled="{:d}" hasScaleBasedVisibilityFlag="{:d}" minScale="{}" maxScale="0")",
                  !style.label_expression.empty(), style.max_scale > 0, format_digits(style.max_scale)));
}

}  // namespace thalweg
