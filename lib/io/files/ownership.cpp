#include "io/files/ownership.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <fstream>

#include "io/common/gdal_support.hpp"
#include "io/common/sidecars.hpp"
#include "io/files/geopackage.hpp"
#include "io/vector/product_layers.hpp"
#include "io/vector/vector_formats.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_header_size = 1 << 16;
constexpr std::size_t max_report_page_size = 1 << 26;

bool has_product_metadata(GDALDataset& dataset) {
  // netCDF puts a prefix on each key.
  for (CSLConstList item = dataset.GetMetadata(); item != nullptr && *item != nullptr; ++item) {
    if (std::string_view(*item).contains("THALWEG_PRODUCT=")) return true;
  }
  return false;
}

GDALDatasetUniquePtr open_all_layers(const fs::path& path) {
  const CPLConfigOptionSetter all_tables("SQLITE_LIST_ALL_TABLES", "YES", false);
  return try_open_dataset(to_utf8(get_absolute_path(path)), GDAL_OF_VECTOR);
}

bool is_product_layer(OGRLayer& layer, const std::string& layer_name) {
  std::vector<std::string> fields;
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  fields.reserve(definition.GetFieldCount());
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    fields.emplace_back(definition.GetFieldDefn(i)->GetNameRef());
  }
  // GeoJSON and spreadsheets keep no fields for an empty layer, and KML keeps only its own.
  const bool has_no_schema = fields.empty() || fields.back() == "icon";
  return has_product_fields(layer_name, fields) || (has_no_schema && layer.GetFeatureCount() == 0);
}

/// GDAL cannot read a PostgreSQL dump, which declares each field in a statement of its own.
std::vector<std::string> list_dump_fields(const std::string& dump) {
  constexpr std::string_view declaration = "ADD COLUMN \"";
  std::vector<std::string> fields;
  for (std::size_t start = 0; (start = dump.find(declaration, start)) != std::string::npos;) {
    start += declaration.size();
    fields.push_back(dump.substr(start, dump.find('"', start) - start));
  }
  return fields;
}

bool holds_product_layer(const fs::path& path, const std::string& layer_name) {
  if (to_lower_case(to_utf8(path.extension())) == ".sql") {
    return has_product_fields(layer_name, list_dump_fields(read_file_start(path, max_header_size)));
  }
  const auto dataset = open_all_layers(path);
  return dataset && dataset->GetLayerCount() == 1 && is_product_layer(*dataset->GetLayer(0), layer_name);
}

/// Fields as common as `id, area_m2` prove little alone, so another file of the product must match too.
bool is_earlier_side_layer(const fs::path& path, const OutputFile& file,
                           const std::vector<OutputFile>& outputs) {
  const auto confirms = [&](const OutputFile& other) {
    return &other != &file && other.layers.size() == 1 &&
           holds_product_layer(path.parent_path() / to_path(other.name), other.layers.front());
  };
  return holds_product_layer(path, file.layers.front()) && std::ranges::any_of(outputs, confirms);
}

bool is_report(const fs::path& path) {
  const std::string header = read_file_start(path, max_header_size);
  return header.contains("\"version\":") && header.contains("\"dem\":") &&
         header.contains("\"height_unit\":");
}

bool is_report_page(const fs::path& path) {
  return read_file_start(path, max_header_size).contains("Thalweg report</title>");
}

/// The picture has no mark of its own, but the report page embeds it.
bool is_overview(const fs::path& path) {
  const fs::path page = path.parent_path() / "report.html";
  const fs::path report = path.parent_path() / "report.json";
  if (!is_report_page(page)) {
    return is_report(report) && fs::last_write_time(path) <= fs::last_write_time(report);
  }
  constexpr std::size_t sample_size = std::size_t{3} * 1024;  // Base64 encodes groups of 3 bytes.
  const std::string sample = read_file_start(path, sample_size);
  const std::unique_ptr<char, decltype(&VSIFree)> encoded(
      CPLBase64Encode(static_cast<int>(sample.size()), reinterpret_cast<const GByte*>(sample.data())),
      VSIFree);
  return read_file_start(page, max_report_page_size).contains(encoded.get());
}

}  // namespace

std::string read_file_start(const fs::path& path, std::size_t max_size) {
  std::error_code error_code;
  const auto size = fs::file_size(path, error_code);
  std::string bytes(error_code ? 0 : std::min<std::uintmax_t>(size, max_size), '\0');
  std::ifstream file(path, std::ios::binary);
  return file.read(bytes.data(), std::ssize(bytes)) ? bytes : "";
}

bool is_earlier_output(const fs::path& path, const OutputFile& file, const std::vector<OutputFile>& outputs) {
  const GdalErrors quiet;
  if (std::error_code error_code; fs::file_size(path, error_code) == 0) return true;
  switch (file.role) {
    case OutputFile::Role::side_layer:
      return is_earlier_side_layer(path, file, outputs);
    case OutputFile::Role::style:
      return read_file_start(path, max_header_size).starts_with(style_prefix);
    case OutputFile::Role::map_summary:
      if (path.extension() == ".png") return is_overview(path);
      return path.extension() == ".html" ? is_report_page(path) : is_report(path);
    default:
      const auto dataset = try_open_dataset(to_utf8(get_absolute_path(path)), GDAL_OF_RASTER);
      return dataset && has_product_metadata(*dataset);
  }
}

std::optional<std::string> find_foreign_layer(const fs::path& path, const OutputFile& file) {
  const GdalErrors quiet;
  if (file.layers.empty()) {
    const auto raster = try_open_dataset(to_utf8(get_absolute_path(path)), GDAL_OF_RASTER);
    const bool has_several = raster && raster->GetMetadataItem("SUBDATASET_2_NAME", "SUBDATASETS") != nullptr;
    if (!has_several || has_product_metadata(*raster)) return {};
    return CPLGetFilename(raster->GetMetadataItem("SUBDATASET_1_NAME", "SUBDATASETS"));
  }
  if (!holds_several_layers(file.name)) return {};
  const CPLConfigOptionSetter xlsx_headers("OGR_XLSX_HEADERS", "FORCE", false);
  const CPLConfigOptionSetter ods_headers("OGR_ODS_HEADERS", "FORCE", false);
  const auto dataset = open_all_layers(path);
  if (!dataset && is_sqlite_file(path)) return "tables that GDAL cannot read";
  for (int i = 0; dataset && i < dataset->GetLayerCount(); ++i) {
    OGRLayer& layer = *dataset->GetLayer(i);
    std::string name = layer.GetName();
    const auto is_index = [&](const std::string& own_name) {
      return name.starts_with("idx_" + own_name + "_");
    };
    if (dataset->IsLayerPrivate(i) || name == "sqlite_sequence" ||
        std::ranges::any_of(file.layers, is_index)) {
      continue;
    }
    if (!std::ranges::contains(file.layers, name) || !is_product_layer(layer, name)) return name;
  }
  return {};
}

std::optional<fs::path> find_sidecar_owner(const fs::path& sidecar,
                                           const std::vector<std::string>& ignored_names) {
  const std::string sidecar_name = to_lower_case(to_utf8(sidecar.filename()));
  std::error_code error_code;
  for (const auto& entry : fs::directory_iterator(get_absolute_path(sidecar).parent_path(), error_code)) {
    const std::string name = to_utf8(entry.path().filename());
    if (entry.path().stem() == sidecar.stem() && !std::ranges::contains(ignored_names, name) &&
        std::ranges::contains(list_sidecar_names(name), sidecar_name)) {
      return sidecar.parent_path() / entry.path().filename();
    }
  }
  return {};
}

}  // namespace thalweg
