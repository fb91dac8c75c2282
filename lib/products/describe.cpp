#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "io/common/readers.hpp"
#include "products/catalogue.hpp"
#include "thalweg/featured_products.hpp"

namespace thalweg {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array option_kind_names{"flag",   "integer", "number", "choice", "text",           "texts",
                                       "raster", "points",  "lines",  "region", "number_or_file", "rasters"};
constexpr std::array storage_names{"byte", "int32", "float32", "float64", "vector"};
constexpr std::array style_names{"elevation", "linear", "logarithmic", "compass", "categories", "order",
                                 "mask",      "depth",  "shade",       "lines",   "network"};

Json to_json_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json to_json_or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Json describe_option(const Option& option) {
  return {{"name", option.name},
          {"title", option.title},
          {"kind", option_kind_names.at(static_cast<std::size_t>(option.kind))},
          {"unit", to_json_or_null(option.unit)},
          {"default", to_json_or_null(option.fallback)},
          {"minimum", to_json_or_null(option.minimum)},
          {"maximum", to_json_or_null(option.maximum)},
          {"above_minimum", option.above_minimum},
          {"choices", option.choices},
          {"required", option.required},
          {"alternative", to_json_or_null(option.alternative)},
          {"advanced", option.advanced},
          {"help", option.help}};
}

Json describe_options(const std::vector<const Option*>& option_list) {
  auto descriptions = Json::array();
  for (const Option* option : option_list) descriptions.push_back(describe_option(*option));
  return descriptions;
}

/// Returns the raster extensions that can store the product under any of its options, the default first.
/// A format may still reject a particular DEM, such as a rotated one.
std::vector<std::string> list_raster_extensions(const Product& product) {
  if (product.storage == Storage::vector) return {};
  // netCDF opens as one raster only if its bands are times.
  if (product.name == "horizon") return {"tif", "img"};
  if (product.name.ends_with("-frames")) return {"tif", "img", "nc"};
  std::vector<std::string> extensions{"tif", "img", "nc", "asc", "sdat"};
  // GeoPackage has neither Int32 nor the Float64 that heights may need.
  if (product.storage != Storage::int32 && product.style != Style::elevation) extensions.emplace_back("gpkg");
  return extensions;
}

std::vector<std::string> list_vector_extensions(const Product& product) {
  if (product.storage != Storage::vector && !product.also_vector) return {};
  // A table without geometry.
  if (product.name == "streamline-distribution") return {"gpkg", "geojson", "csv"};
  return {"gpkg", "fgb", "shp", "geojson", "csv"};
}

Json describe_product(const Product& product) {
  return {{"name", product.name},
          {"title", product.title},
          {"group", product.group},
          {"storage", storage_names.at(static_cast<std::size_t>(product.storage))},
          {"unit", to_json_or_null(product.unit)},
          {"style", style_names.at(static_cast<std::size_t>(product.style))},
          {"in_default_map", product.in_default_map},
          {"featured", std::ranges::contains(get_featured_products(), &product)},
          {"also_vector", product.also_vector},
          {"extension", product.extension},
          {"extensions", list_raster_extensions(product)},
          {"vector_extensions", list_vector_extensions(product)},
          {"layers", product.layers},
          {"help", product.help},
          {"example", to_json_or_null(product.example)},
          {"options", describe_options(product.options)}};
}

}  // namespace

std::string describe_json() {
  Json catalogue{{"version", version()}, {"job_options", describe_options(job_options())}};
  for (const Option& option : get_merged_options())
    catalogue["map_options"].push_back(describe_option(option));
  for (const Product& product : products()) catalogue["products"].push_back(describe_product(product));
  const RasterReaders readers = list_raster_readers();
  catalogue["readers"] = {{"drivers", readers.drivers},
                          {"tiff_compressions", readers.tiff_compressions},
                          {"file_systems", readers.file_systems}};
  return catalogue.dump(2);
}

}  // namespace thalweg
