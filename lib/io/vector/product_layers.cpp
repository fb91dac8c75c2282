#include "io/vector/product_layers.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "io/vector/layer_schema.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace {

const std::vector<LayerSchema>& get_layer_schemas() {
  static const auto schemas =
      std::array{define_channel_layers(), define_hillslope_layers(), define_water_layers()} |
      std::views::join | std::ranges::to<std::vector>();
  return schemas;
}

bool is_added_by_format(const std::string& field_name, bool is_kml) {
  constexpr std::string_view common_names = " fid ogc_fid gml_id wkb_geometry wkt x y z r_g_b ";
  constexpr std::string_view kml_names =
      " Name description timestamp begin end altitudeMode tessellate extrude visibility drawOrder icon ";
  return common_names.contains(" " + to_lower_case(field_name) + " ") ||
         (is_kml && kml_names.contains(" " + field_name + " "));
}

bool is_same_field(const std::string& actual, const std::string& expected) {
  constexpr std::size_t max_shapefile_name_length = 10;
  return to_lower_case(actual) == expected ||
         to_lower_case(actual) == expected.substr(0, max_shapefile_name_length);
}

}  // namespace

std::vector<std::string> list_product_layers(const std::string& product_name) {
  std::vector<std::string> names;
  for (const LayerSchema& schema : get_layer_schemas()) {
    if (std::ranges::contains(schema.products, product_name)) names.push_back(schema.name);
  }
  return names;
}

const std::vector<Field>& get_layer_fields(const std::string& layer_name) {
  const auto schema = std::ranges::find(get_layer_schemas(), layer_name, &LayerSchema::name);
  if (schema == get_layer_schemas().end()) throw std::logic_error("layer " + layer_name + " has no schema");
  return schema->fields;
}

bool has_product_fields(const std::string& layer_name, const std::vector<std::string>& field_names) {
  const auto schema = std::ranges::find(get_layer_schemas(), to_lower_case(layer_name), &LayerSchema::name);
  if (schema == get_layer_schemas().end()) return false;
  auto actual = field_names;
  const bool is_kml = std::ranges::contains(field_names, "altitudeMode");
  std::erase_if(actual, [&](const std::string& name) { return is_added_by_format(name, is_kml); });
  const auto [extra, missing] =
      std::ranges::mismatch(actual, schema->fields, is_same_field, {}, &Field::name);
  return std::cmp_greater_equal(missing - schema->fields.begin(), schema->min_field_count) &&
         (schema->has_more_fields || extra == actual.end());
}

}  // namespace thalweg
