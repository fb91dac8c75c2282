#include "presentation/styles.hpp"

#include <format>

#include "io/common/gdal_support.hpp"
#include "io/files/geopackage.hpp"
#include "platform/strings.hpp"
#include "presentation/qml.hpp"

namespace thalweg {
namespace {

bool is_geopackage_path(const std::string& path) { return to_lower_case(path).ends_with(".gpkg"); }

/// `styles` has the QML of each of `layers`, which share a GeoPackage.
void fill_style_table(const std::vector<MappedLayer>& layers, const std::vector<std::string>& styles) {
  // A staged file is discarded after a crash, so it needs no journal on disk and no fsync.
  const CPLConfigOptionSetter no_sync("OGR_SQLITE_SYNCHRONOUS", "OFF", true);
  const CPLConfigOptionSetter no_journal("OGR_SQLITE_JOURNAL", "MEMORY", true);
  const GeoPackage database(to_path(layers.front().path), GeoPackage::Access::update);
  if (!database.has_table("layer_styles")) return;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    database.execute(std::format(
        "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, "
        "styleName, styleQML, styleSLD, description, owner, ui, useAsDefault) "
        "SELECT '', '', table_name, column_name, table_name, {}, '', '', '', '', 1 "
        "FROM gpkg_geometry_columns WHERE table_name = {}",
        quote_sql_string(styles[i]), quote_sql_string(layers[i].name)));
  }
}

std::vector<std::string> format_layer_styles(const MappedProduct& mapped) {
  std::vector<std::string> styles;
  for (const VectorStyle& style : choose_vector_styles(mapped)) styles.push_back(format_layer_qml(style));
  return styles;
}

}  // namespace

std::string get_style_file_name(const std::string& path) {
  return to_utf8(to_path(path).filename().replace_extension(".qml"));
}

void add_style_files(const MappedProduct& mapped, const AddFile& add_file) {
  if (mapped.layout.storage != Storage::vector)
    add_file(get_style_file_name(mapped.file_name), format_raster_qml(mapped));
  if (mapped.layers.empty()) return;
  const std::string& first_path = mapped.layers.front().path;
  const bool has_file_per_layer = std::ranges::count(mapped.layers, first_path, &MappedLayer::path) == 1;
  if (!has_file_per_layer && !is_geopackage_path(first_path)) return;
  const std::vector<std::string> styles = format_layer_styles(mapped);
  for (std::size_t i = 0; has_file_per_layer && i < styles.size(); ++i)
    add_file(get_style_file_name(mapped.layers[i].path), styles[i]);
  if (is_geopackage_path(first_path)) fill_style_table(mapped.layers, styles);
}

void add_style_table(const std::vector<MappedLayer>& layers, const Destination& destination, Output& output) {
  if (layers.empty() || !is_geopackage_path(destination.path)) return;
  std::vector<Field> fields;
  for (const char* name : {"f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column",
                           "styleName", "styleQML", "styleSLD", "description", "owner", "ui"}) {
    fields.push_back({name, FieldType::text});
  }
  fields.push_back({"useAsDefault", FieldType::boolean});
  fields.push_back({"update_time", FieldType::date_time});
  output.create_layer("layer_styles", Geometry::none, fields);
}

}  // namespace thalweg
