#pragma once

// Finds the coordinate columns of a point table, and applies the units that their headers state.

#include <ogr_spatialref.h>

#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

struct CoordinateColumn {
  std::size_t index = 0;
  /// Metres or degrees in the unit that the header states. Empty if it states none.
  std::optional<double> unit_factor;
  bool is_angle = false;
  /// The header says west or south, so the coordinates are negative whatever their sign in the table.
  bool is_negative = false;
};

struct CoordinateColumns {
  CoordinateColumn x;
  CoordinateColumn y;
};

/// Returns the columns x and y, or else longitude and latitude. Throws an Error, which names `path`, if there
/// are none, or if a header has a suffix that is neither a suitable unit nor the name of a CRS.
CoordinateColumns find_coordinate_columns(const Table& table, const std::string& path);

/// Returns the values of `column` in the unit of `crs`. A null `crs` is in metres.
std::vector<double> read_coordinate_column(const Table& table, const CoordinateColumn& column,
                                           const OGRSpatialReference* crs, const std::string& path);

}  // namespace thalweg
