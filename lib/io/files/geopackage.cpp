#include "io/files/geopackage.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <array>
#include <format>

#include "io/common/gdal_support.hpp"
#include "io/files/ownership.hpp"
#include "io/vector/product_layers.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

std::string quote_sql(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char character : text) quoted.append(character == quote ? 2 : 1, character);
  return quoted + quote;
}

}  // namespace

std::string quote_sql_identifier(std::string_view name) { return quote_sql(name, '"'); }

std::string quote_sql_string(std::string_view text) { return quote_sql(text, '\''); }

bool is_sqlite_file(const std::filesystem::path& path) {
  constexpr std::string_view signature = "SQLite format 3";
  return read_file_start(path, signature.size()) == signature;
}

GeoPackage::GeoPackage(const std::filesystem::path& path, Access access)
    : name_(to_utf8(path)), access_(access) {
  const auto open = [&](unsigned flags) {
    constexpr std::array<const char*, 2> drivers{"GPKG", nullptr};
    dataset_.reset(GDALDataset::Open(to_utf8(get_absolute_path(path)).c_str(),
                                     flags | GDAL_OF_VECTOR | GDAL_OF_INTERNAL | GDAL_OF_VERBOSE_ERROR,
                                     drivers.data()));
    disable_sidecar_saving(dataset_.get());
  };
  find_driver_by_name("GPKG");  // Registers the drivers.
  if (access == Access::read) {
    const GdalErrors quiet;
    open(GDAL_OF_RASTER);
  }
  // GDAL opens a GeoPackage that has no layer only for update.
  const GdalErrors errors;
  if (!dataset_) open(GDAL_OF_UPDATE);
  if (!dataset_) {
    errors.fail(std::format("cannot open {} as a GeoPackage, to keep its other layers", name_),
                "close it in other programs, or write to another name");
  }
}

GeoPackage::~GeoPackage() {
  const GdalErrors quiet;
  if (access_ == Access::update) dataset_->ExecuteSQL("ROLLBACK TRANSACTION", nullptr, nullptr);
  dataset_.reset();
}

std::vector<std::string> GeoPackage::execute(const std::string& statement) const {
  const GdalErrors errors;
  std::vector<std::string> values;
  if (OGRLayer* rows = dataset_->ExecuteSQL(statement.c_str(), nullptr, nullptr)) {
    for (const auto& row : *rows) values.emplace_back(row->GetFieldAsString(0));
    dataset_->ReleaseResultSet(rows);
  }
  errors.check(true, std::format("cannot {} {}", access_ == Access::read ? "read" : "update", name_),
               "finish any edits in other programs, or write to another name");
  return values;
}

bool GeoPackage::has_rows(const std::string& source) const {
  return !execute(std::format("SELECT 'row' FROM {} LIMIT 1", source)).empty();
}

bool GeoPackage::has_table(const std::string& table, const std::string& schema) const {
  return has_rows(std::format("{}.sqlite_master WHERE type != 'trigger' AND name = {} COLLATE NOCASE", schema,
                              quote_sql_string(table)));
}

std::vector<std::string> GeoPackage::list_columns(const std::string& table, const std::string& schema) const {
  return execute(
      std::format("SELECT '' || name FROM pragma_table_info({}, '{}')", quote_sql_string(table), schema));
}

bool GeoPackage::has_metadata(const std::string& condition) const {
  return has_table("gpkg_metadata") && has_table("gpkg_metadata_reference") &&
         has_rows("main.gpkg_metadata JOIN main.gpkg_metadata_reference ON id = md_file_id WHERE " +
                  condition);
}

bool GeoPackage::is_own_table(const std::string& table) const {
  const auto has_item = [&](const std::string& scope, const std::string& item) {
    return has_metadata(std::format("{} AND instr(metadata, {})", scope, quote_sql_string(item)));
  };
  const std::string table_scope = std::format("table_name = {} COLLATE NOCASE", quote_sql_string(table));
  if (std::ranges::contains(list_columns(table), "tile_data"))
    return has_item(table_scope, "THALWEG_PRODUCT");
  if (has_item(table_scope, std::format("\"{}\">{}<", layer_metadata_key, table))) return true;
  // Version 0.1.0 marks the file and not its layers.
  return has_item("table_name IS NULL", "\"THALWEG_VERSION\">") &&
         has_product_fields(
             table, execute(std::format("SELECT '' || name FROM pragma_table_info({0}, 'main') WHERE NOT pk "
                                        "AND name NOT IN (SELECT column_name FROM main.gpkg_geometry_columns "
                                        "WHERE table_name = {0})",
                                        quote_sql_string(table))));
}

void GeoPackage::check_replaceable(const std::string& table) const {
  if (!has_table(table) || is_own_table(table)) return;
  throw Error(std::format("{} has a layer \"{}\" that Thalweg did not write", name_, table),
              "rename that layer, or write to another file");
}

std::string GeoPackage::select_raster_table(const std::string& product_name,
                                            const std::string& default_table) const {
  if (!is_own_table(default_table) || !std::ranges::contains(list_columns(default_table), "tile_data"))
    return product_name;
  const bool is_same_product =
      has_metadata(std::format("table_name = {} AND instr(metadata, '\"THALWEG_PRODUCT\">{}<')",
                               quote_sql_string(default_table), product_name));
  return is_same_product || !has_other_content({default_table}) ? default_table : product_name;
}

std::string GeoPackage::get_own_style_condition() {
  return std::format("(instr(coalesce(styleQML, ''), {}) = 1)", quote_sql_string(style_prefix));
}

bool GeoPackage::has_other_content(const std::vector<std::string>& tables) const {
  for (const std::string& name : execute("SELECT lower(name) FROM main.sqlite_master "
                                         "WHERE type IN ('table', 'view')")) {
    const auto belongs_to = [&](const std::string& table) {
      return name == to_lower_case(table) || name.starts_with(std::format("rtree_{}_", to_lower_case(table)));
    };
    if (!name.starts_with("gpkg_") && !name.starts_with("sqlite_") && name != "layer_styles" &&
        std::ranges::none_of(tables, belongs_to)) {
      return true;
    }
  }
  return (has_table("layer_styles") &&
          has_rows("main.layer_styles WHERE NOT " + get_own_style_condition())) ||
         has_metadata("NOT instr(metadata, 'THALWEG_')");
}

}  // namespace thalweg
