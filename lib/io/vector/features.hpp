#pragma once

#include <string>
#include <vector>

#include "io/common/georeference.hpp"
#include "io/table/table.hpp"

namespace thalweg {

struct Point {
  double x = 0;  ///< Grid coordinates; truncating them gives a cell of the DEM, which may hold no data.
  double y = 0;
  /// For messages, such as `point 3 ("Weir") of gauges.csv`.
  std::string name;
  Row attributes;
};

struct Points {
  std::vector<Field> fields;
  std::vector<Point> points;
};

/// Returns the indices of the fields that identify a point, such as name and id, in order of preference.
std::vector<std::size_t> find_label_fields(const std::vector<Field>& fields);

/// Reads the points of any vector format or table, in any CRS. Throws an Error if there are none, or if a
/// point is outside the grid.
Points read_points(const std::string& path, const Georeference& georeference);

/// Reads the lines of any vector format, in any CRS, as grid coordinates. Lines outside the grid are
/// omitted, and the others may extend past its edges. Throws an Error if none remains.
/// With `includes_outlines`, the rings of polygons are lines too.
std::vector<std::vector<GridPoint>> read_lines(const std::string& path, const Georeference& georeference,
                                               bool includes_outlines = false);

struct LineFeatures {
  Table attributes;
  std::vector<std::vector<GridPoint>> lines;
  std::vector<std::size_t> row_indices;  ///< The row of `attributes` for each of `lines`.
  std::vector<bool> is_ring;             ///< Whether each of `lines` belongs to a polygon.
};

/// Like read_lines(), with the attributes.
LineFeatures read_lines_with_attributes(const std::string& path, const Georeference& georeference);
/// The same, with the rings of polygons, and with what lies at most `margin` cells outside the grid.
LineFeatures read_outlines_with_attributes(const std::string& path, const Georeference& georeference,
                                           double margin);

}  // namespace thalweg
