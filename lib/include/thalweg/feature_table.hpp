#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace thalweg {

/// One layer of a vector product, stored by column.
struct FeatureTable {
  /// Booleans are the integers 0 and 1, and times are ISO 8601 text.
  enum class FieldType { integer, real, text };
  /// std::monostate is null. Any other value has the type of its column.
  using FieldValue = std::variant<std::monostate, std::int64_t, double, std::string>;

  struct Column {
    std::string name;
    FieldType type = FieldType::real;
    std::vector<FieldValue> values;  ///< One for each feature.
  };

  std::string name;
  std::string crs;  ///< WKT2, or empty if the DEM has no CRS.
  std::vector<Column> columns;
  /// Little-endian ISO WKB for each feature, with x the easting or longitude. It is empty for a feature with
  /// no geometry.
  std::vector<std::vector<std::uint8_t>> geometries;
};

}  // namespace thalweg
