#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "thalweg/settings.hpp"

namespace thalweg::gdal {

/// Returns whether an option applies only to writing files, which a dataset never does.
bool is_file_output_option(const Option& option);

/// THALWEG:PRODUCT[,KEY=value...]:DEM, or THALWEG:DEM for the list of products.
struct Connection {
  const Product* product = nullptr;
  std::vector<std::pair<std::string, std::string>> options;
  std::string dem;

  static bool has_prefix(std::string_view name);
  /// Throws an Error if the name is malformed. Accesses no file.
  static Connection parse(std::string_view name);

  /// Returns the name that parse() turns into this connection.
  [[nodiscard]] std::string format_name() const;
  /// Returns this connection with absolute paths, so that it opens from any working directory.
  [[nodiscard]] Connection with_absolute_paths() const;
  /// Throws an Error for an unknown option, a bad value, or two values for one option.
  [[nodiscard]] Settings create_settings() const;
};

}  // namespace thalweg::gdal
