#pragma once

#include <ogr_core.h>

#include <cstdint>
#include <string>
#include <vector>

class GDALDataset;

namespace thalweg {

/// A GeoPackage layer's spatial index, built in one pass. GDAL before 3.8 inserts boxes one at a time,
/// which takes as long as writing the features.
class PackedIndex {
 public:
  /// SQLite keeps boxes in single precision, rounded outward.
  struct Box {
    std::int64_t id;
    float west, east, south, north;
  };

  /// `table` must have GDAL's default columns, fid and geom, and a name that needs no quotes.
  explicit PackedIndex(std::string table) : table_(std::move(table)) {}

  void add(std::int64_t id, const OGREnvelope& bounds);
  /// Failures go to GDAL's error handler.
  void write(GDALDataset& dataset);

 private:
  std::string table_;
  std::vector<Box> boxes_;
};

}  // namespace thalweg
