#pragma once

#include <gdal_priv.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace thalweg {

std::string quote_sql_identifier(std::string_view name);
std::string quote_sql_string(std::string_view text);

/// Returns whether `path` is a file that starts with SQLite's signature.
bool is_sqlite_file(const std::filesystem::path& path);

/// An SQL connection to an existing GeoPackage. Every failure throws an Error.
class GeoPackage {
 public:
  enum class Access : char { read, update };

  GeoPackage(const std::filesystem::path& path, Access access);
  GeoPackage(const GeoPackage&) = delete;
  GeoPackage& operator=(const GeoPackage&) = delete;
  /// Rolls back an open transaction.
  ~GeoPackage();

  /// Runs `statement`, and returns the first column of its rows, which must be a text expression.
  std::vector<std::string> execute(const std::string& statement) const;  // NOLINT(modernize-use-nodiscard)
  /// Returns whether `SELECT ... FROM source` has a row.
  [[nodiscard]] bool has_rows(const std::string& source) const;
  /// Returns whether a table, view or index has this name, in any case.
  [[nodiscard]] bool has_table(const std::string& table, const std::string& schema = "main") const;
  [[nodiscard]] std::vector<std::string> list_columns(const std::string& table,
                                                      const std::string& schema = "main") const;

  /// Throws an Error if `table` exists and Thalweg did not write it.
  void check_replaceable(const std::string& table) const;
  /// Returns whether the file holds a table, style or metadata that replacing `tables` must preserve.
  [[nodiscard]] bool has_other_content(const std::vector<std::string>& tables) const;

  /// Returns the table for the raster product `product_name`. It is `default_table` if Thalweg wrote
  /// that raster and it is the same product or all that the file holds, and otherwise `product_name`.
  [[nodiscard]] std::string select_raster_table(const std::string& product_name,
                                                const std::string& default_table) const;

  /// Returns an SQL condition that holds for the rows of layer_styles that Thalweg wrote.
  static std::string get_own_style_condition();

 private:
  [[nodiscard]] bool is_own_table(const std::string& table) const;
  [[nodiscard]] bool has_metadata(const std::string& condition) const;

  std::string name_;
  Access access_;
  GDALDatasetUniquePtr dataset_;
};

}  // namespace thalweg
