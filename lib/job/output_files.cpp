#include "job/output_files.hpp"

#include "io/files/geopackage.hpp"
#include "io/vector/product_layers.hpp"
#include "io/vector/vector_formats.hpp"
#include "platform/strings.hpp"
#include "presentation/styles.hpp"
#include "products/common_options.hpp"

namespace thalweg {

std::string select_raster_table(const OutputRequest& request, const std::filesystem::path& path,
                                const Settings& settings) {
  if (request.layout.storage == Storage::vector || to_lower_case(to_utf8(path.extension())) != ".gpkg")
    return {};
  constexpr std::string_view key = "raster_table=";
  for (const std::string& option : get_option_values(settings, creation_option)) {
    if (to_lower_case(option).starts_with(key)) return option.substr(key.size());
  }
  std::string stem = to_utf8(path.stem());
  if (!is_sqlite_file(path)) return stem;
  return GeoPackage(path, GeoPackage::Access::read)
      .select_raster_table(request.definition->product.name, stem);
}

std::vector<OutputFile> list_product_files(const OutputRequest& request, bool with_styles) {
  std::vector<OutputFile> files{{.name = request.file_name, .raster_table = request.raster_table}};
  if (request.layout.storage == Storage::vector) {
    for (const std::string& layer : list_product_layers(request.definition->product.name)) {
      if (files.front().layers.empty() || holds_several_layers(request.file_name)) {
        files.front().layers.push_back(layer);
      } else if (!request.definition->product.also_vector) {  // Such a product omits its further layers.
        files.push_back(
            {get_side_file_path(request.file_name, layer), OutputFile::Role::side_layer, {layer}});
      }
    }
  }
  if (with_styles && files.front().layers.size() <= 1) {
    for (const OutputFile& file : std::vector(files)) {
      files.push_back({.name = get_style_file_name(file.name), .role = OutputFile::Role::style});
    }
  }
  return files;
}

std::vector<OutputFile> list_map_files(const std::vector<OutputRequest>& requests) {
  std::vector<OutputFile> files;
  for (const OutputRequest& request : requests) {
    auto product_files = list_product_files(request, true);
    product_files.front().role = OutputFile::Role::map_product;
    files.append_range(product_files);
  }
  for (const char* name : {report_name, page_name, overview_name}) {
    files.push_back({.name = name, .role = OutputFile::Role::map_summary});
  }
  return files;
}

AddFile bind_add_file(const Staging& staging) {
  return [&staging](const std::string& file_name, std::string_view bytes) {
    // QGIS applies NAME.qml to every layer of NAME.gpkg.
    if (file_name.ends_with(".qml") &&
        staging.is_merged(to_utf8(to_path(file_name).replace_extension(".gpkg")))) {
      return;
    }
    staging.add_file(file_name, bytes);
  };
}

}  // namespace thalweg
