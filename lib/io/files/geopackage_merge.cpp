// Table and column names are those of OGC 12-128 (GeoPackage) and OGC 17-066 (tiled gridded coverages).
// The existing file is the schema "main", and the staged file is attached as "staged".
#include "io/files/geopackage_merge.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <ranges>

#include "platform/paths.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// A system table that has rows about a layer, and its column that names the layer.
struct RegistryTable {
  const char* name;
  const char* key_column;
};

/// Each comes after those that it refers to.
constexpr std::array registry_tables{
    RegistryTable{"gpkg_contents", "table_name"},
    RegistryTable{"gpkg_geometry_columns", "table_name"},
    RegistryTable{"gpkg_ogr_contents", "table_name"},
    RegistryTable{"gpkg_data_columns", "table_name"},
    RegistryTable{"gpkg_extensions", "table_name"},
    RegistryTable{"gpkg_tile_matrix_set", "table_name"},
    RegistryTable{"gpkg_tile_matrix", "table_name"},
    RegistryTable{"gpkg_2d_gridded_coverage_ancillary", "tile_matrix_set_name"},
    RegistryTable{"gpkg_2d_gridded_tile_ancillary", "tpudt_name"},
};

std::string match_name(const std::string& column, const std::string& name) {
  return std::format("{} = {} COLLATE NOCASE", column, quote_sql_string(name));
}

/// Returns no name for a table without geometry, and otherwise one.
std::vector<std::string> list_geometry_columns(const GeoPackage& database, const std::string& schema,
                                               const std::string& table) {
  if (!database.has_table("gpkg_geometry_columns", schema)) return {};
  return database.execute(std::format("SELECT '' || column_name FROM {}.gpkg_geometry_columns WHERE {}",
                                      schema, match_name("table_name", table)));
}

}  // namespace

GeoPackageMerge::GeoPackageMerge(const std::filesystem::path& staged, const std::filesystem::path& target)
    : database_(target, GeoPackage::Access::update) {
  database_.execute(std::format("ATTACH {} AS staged", quote_sql_string(to_utf8(get_absolute_path(staged)))));
  // With every lock taken now, no other program can make the commit fail.
  database_.execute("BEGIN EXCLUSIVE");
  const auto tables = database_.execute(
      "SELECT '' || table_name FROM staged.gpkg_contents WHERE table_name != 'layer_styles' ORDER BY rowid");
  for (const std::string& table : tables) database_.check_replaceable(table);
  extend_crs_table();
  for (const std::string& table : tables) {
    drop_table(table);
    copy_table(table);
  }
  copy_styles(tables);
  copy_file_metadata();
}

void GeoPackageMerge::commit() const { database_.execute("COMMIT TRANSACTION"); }

/// `types` is an SQL list of values of sqlite_master.type.
void GeoPackageMerge::create_objects(const std::string& table, const std::string& types) const {
  for (const std::string& statement : database_.execute(std::format(
           "SELECT '' || sql FROM staged.sqlite_master WHERE {} AND type IN ({}) AND sql NOT NULL",
           match_name("tbl_name", table), types))) {
    database_.execute(statement);
  }
}

/// Creates a system table, and declares the extension that it belongs to.
void GeoPackageMerge::create_if_absent(const std::string& table) const {
  if (database_.has_table(table)) return;
  create_objects(table, "'table', 'index', 'trigger'");
  if (!database_.has_table("gpkg_extensions", "staged")) return;
  create_if_absent("gpkg_extensions");
  copy_rows("gpkg_extensions", match_name("table_name", table));
}

/// Copies the columns that both files have, and lets SQLite assign the integer key.
void GeoPackageMerge::copy_rows(const std::string& table, const std::string& condition) const {
  std::vector<std::string> columns;
  for (const std::string& column : database_.execute(std::format(
           "SELECT '' || name FROM pragma_table_info({0}, 'staged') WHERE NOT (pk AND name IN ('id', 'fid')) "
           "AND lower(name) IN (SELECT lower(name) FROM pragma_table_info({0}, 'main'))",
           quote_sql_string(table)))) {
    columns.push_back(quote_sql_identifier(column));
  }
  database_.execute(std::format("INSERT INTO main.{0} ({1}) SELECT {1} FROM staged.{0} WHERE {2}", table,
                                join(columns, ", "), condition));
}

void GeoPackageMerge::drop_table(const std::string& table) const {
  for (const std::string& column : list_geometry_columns(database_, "main", table)) {
    database_.execute("DROP TABLE IF EXISTS main." +
                      quote_sql_identifier(std::format("rtree_{}_{}", table, column)));
  }
  if (database_.has_table("gpkg_metadata_reference")) {
    // Metadata that the user added, such as QGIS's description of the layer, applies to its successor.
    const std::string own_ids =
        join(database_.execute(std::format("SELECT '' || id FROM main.gpkg_metadata JOIN "
                                           "main.gpkg_metadata_reference ON id = md_file_id WHERE {} AND "
                                           "md_standard_uri = 'http://gdal.org'",
                                           match_name("table_name", table))),
             ", ");
    database_.execute(
        std::format("DELETE FROM main.gpkg_metadata_reference WHERE md_file_id IN ({})", own_ids));
    database_.execute(std::format("DELETE FROM main.gpkg_metadata WHERE id IN ({})", own_ids));
  }
  for (const auto& [name, key_column] : registry_tables | std::views::reverse) {
    if (!database_.has_table(name)) continue;
    database_.execute(std::format("DELETE FROM main.{} WHERE {}", name, match_name(key_column, table)));
  }
  database_.execute("DROP TABLE IF EXISTS main." + quote_sql_identifier(table));
}

void GeoPackageMerge::copy_table(const std::string& table) const {
  const auto copy_all_rows = [&](const std::string& name) {
    database_.execute(
        std::format("INSERT OR REPLACE INTO main.{0} SELECT * FROM staged.{0}", quote_sql_identifier(name)));
  };
  const auto staged_ids = database_.execute(
      std::format("SELECT '' || srs_id FROM staged.gpkg_contents WHERE {} AND srs_id NOT NULL",
                  match_name("table_name", table)));
  const std::string crs_id = staged_ids.empty() ? "" : copy_crs(staged_ids.front());
  create_objects(table, "'table'");
  copy_all_rows(table);
  copy_registration(table);
  copy_metadata(table);
  if (!staged_ids.empty() && crs_id != staged_ids.front()) set_crs(table, crs_id);
  for (const std::string& column : list_geometry_columns(database_, "staged", table)) {
    const std::string index = std::format("rtree_{}_{}", table, column);
    if (!database_.has_table(index, "staged")) continue;
    // Copying the R*Tree's own tables is much faster than inserting each box.
    create_objects(index, "'table'");
    for (const char* suffix : {"_node", "_rowid", "_parent"}) copy_all_rows(index + suffix);
  }
  create_objects(table, "'index', 'trigger'");
}

void GeoPackageMerge::copy_registration(const std::string& table) const {
  for (const auto& [name, key_column] : registry_tables) {
    const std::string condition = match_name(key_column, table);
    if (!database_.has_table(name, "staged") ||
        !database_.has_rows(std::format("staged.{} WHERE {}", name, condition))) {
      continue;
    }
    create_if_absent(name);
    copy_rows(name, condition);
  }
}

void GeoPackageMerge::copy_metadata(const std::string& table) const {
  if (!database_.has_table("gpkg_metadata_reference", "staged")) return;
  create_if_absent("gpkg_metadata");
  create_if_absent("gpkg_metadata_reference");
  for (const std::string& id :
       database_.execute(std::format("SELECT '' || md_file_id FROM staged.gpkg_metadata_reference WHERE {}",
                                     match_name("table_name", table)))) {
    copy_rows("gpkg_metadata", "id = " + id);
    database_.execute(
        std::format("INSERT INTO main.gpkg_metadata_reference (reference_scope, table_name, md_file_id) "
                    "VALUES ('table', {}, last_insert_rowid())",
                    quote_sql_string(table)));
  }
}

/// Updates the metadata of the whole file only if it describes an earlier run of the same product.
void GeoPackageMerge::copy_file_metadata() const {
  if (!database_.has_table("gpkg_metadata_reference", "staged")) return;
  constexpr std::string_view is_file_scope =
      "id IN (SELECT md_file_id FROM {}.gpkg_metadata_reference WHERE table_name IS NULL)";
  for (const std::string& metadata : database_.execute(
           "SELECT '' || metadata FROM staged.gpkg_metadata WHERE " + std::format(is_file_scope, "staged"))) {
    const auto start = metadata.find("\"THALWEG_PRODUCT\">");
    if (start == std::string::npos) continue;
    const std::string product_item = metadata.substr(start, metadata.find('<', start) + 1 - start);
    // An item whose key does not start with THALWEG_ is the user's, and would be lost.
    database_.execute(std::format(
        "UPDATE main.gpkg_metadata SET metadata = {} WHERE {} AND instr(metadata, {}) AND "
        "NOT instr(replace(metadata, 'key=\"THALWEG_', ''), 'key=')",
        quote_sql_string(metadata), std::format(is_file_scope, "main"), quote_sql_string(product_item)));
  }
}

void GeoPackageMerge::copy_styles(const std::vector<std::string>& tables) const {
  const bool has_new_styles = database_.has_table("layer_styles", "staged");
  if (!database_.has_table("layer_styles")) {
    if (has_new_styles) copy_table("layer_styles");
    return;
  }
  const std::string is_own = GeoPackage::get_own_style_condition();
  for (const std::string& table : tables) {
    const std::string of_table = match_name("f_table_name", table);
    database_.execute(std::format("DELETE FROM main.layer_styles WHERE {} AND {}", of_table, is_own));
    const auto has_user_style = [&](const std::string& condition) {
      return database_.has_rows(std::format("main.layer_styles WHERE {} AND {}", of_table, condition));
    };
    if (!has_new_styles || has_user_style(match_name("styleName", table))) continue;
    const bool has_user_default = has_user_style("useAsDefault");
    copy_rows("layer_styles", of_table);
    if (has_user_default) {
      database_.execute(
          std::format("UPDATE main.layer_styles SET useAsDefault = 0 WHERE {} AND {}", of_table, is_own));
    }
  }
}

/// Adds the columns of the CRS WKT extension, if the staged file needs them.
void GeoPackageMerge::extend_crs_table() const {
  const auto existing_columns = database_.list_columns("gpkg_spatial_ref_sys");
  for (const std::string& column : database_.list_columns("gpkg_spatial_ref_sys", "staged")) {
    if (std::ranges::contains(existing_columns, column)) continue;
    database_.execute(std::format("ALTER TABLE main.gpkg_spatial_ref_sys ADD COLUMN {} {}", column,
                                  column == "epoch" ? "DOUBLE" : "TEXT NOT NULL DEFAULT 'undefined'"));
    create_if_absent("gpkg_extensions");
    copy_rows("gpkg_extensions",
              "table_name = 'gpkg_spatial_ref_sys' AND " + match_name("column_name", column));
  }
  // The coverage extension requires this CRS, whether or not a table uses it.
  if (database_.has_rows("staged.gpkg_spatial_ref_sys WHERE srs_id = 4979")) std::ignore = copy_crs("4979");
}

/// Returns the id in the existing file of the staged CRS `staged_id`, which is added if necessary. Ids are
/// local to a file: two files may use one id for different custom CRSs.
std::string GeoPackageMerge::copy_crs(const std::string& staged_id) const {
  const auto staged_columns = database_.list_columns("gpkg_spatial_ref_sys", "staged");
  const auto columns = database_.list_columns("gpkg_spatial_ref_sys");
  const auto get_staged_value = [&](const std::string& column) -> std::string {
    if (std::ranges::contains(staged_columns, column)) return "new." + column;
    return column == "definition_12_063" ? "'undefined'" : "NULL";
  };
  std::string is_same =
      "((old.definition = new.definition AND new.definition != 'undefined') OR (old.srs_id = new.srs_id AND "
      "new.srs_id <= 0) OR (upper(old.organization) = 'EPSG' AND new.organization = 'EPSG' AND "
      "old.organization_coordsys_id = new.organization_coordsys_id)";
  if (std::ranges::contains(staged_columns, "definition_12_063")) {
    is_same += " OR (old.definition_12_063 = new.definition_12_063 AND new.definition_12_063 != 'undefined')";
  }
  is_same +=
      std::ranges::contains(columns, "epoch") ? ") AND old.epoch IS " + get_staged_value("epoch") : ")";
  const auto matches = database_.execute(std::format(
      "SELECT '' || old.srs_id FROM main.gpkg_spatial_ref_sys AS old, staged.gpkg_spatial_ref_sys AS new "
      "WHERE new.srs_id = {} AND {} ORDER BY old.srs_id != new.srs_id",
      staged_id, is_same));
  if (!matches.empty()) return matches.front();

  const std::string id =
      database_.has_rows("main.gpkg_spatial_ref_sys WHERE srs_id = " + staged_id)
          ? database_.execute("SELECT '' || (max(99999, max(srs_id)) + 1) FROM main.gpkg_spatial_ref_sys")
                .at(0)
          : staged_id;
  std::vector<std::string> values;
  values.reserve(columns.size());
  for (const std::string& column : columns)
    values.push_back(column == "srs_id" ? id : get_staged_value(column));
  database_.execute(
      std::format("INSERT INTO main.gpkg_spatial_ref_sys SELECT {} FROM staged.gpkg_spatial_ref_sys AS new "
                  "WHERE srs_id = {}",
                  join(values, ", "), staged_id));
  return id;
}

void GeoPackageMerge::set_crs(const std::string& table, const std::string& crs_id) const {
  for (const char* registry : {"gpkg_contents", "gpkg_geometry_columns", "gpkg_tile_matrix_set"}) {
    if (!database_.has_table(registry)) continue;
    database_.execute(std::format("UPDATE main.{} SET srs_id = {} WHERE {}", registry, crs_id,
                                  match_name("table_name", table)));
  }
  // Bytes 5 to 8 of each geometry repeat the id, which GDAL writes in this machine's byte order.
  std::string id_bytes;
  for (const auto byte : std::bit_cast<std::array<std::uint8_t, 4>>(std::stoi(crs_id))) {
    id_bytes += std::format("{:02x}", byte);
  }
  for (const std::string& column : list_geometry_columns(database_, "main", table)) {
    database_.execute(
        std::format("UPDATE main.{0} SET {1} = CAST(substr({1}, 1, 4) || x'{2}' || substr({1}, 9) AS BLOB)",
                    quote_sql_identifier(table), quote_sql_identifier(column), id_bytes));
  }
}

}  // namespace thalweg
