#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/common/georeference.hpp"
#include "io/table/table.hpp"

class OGRLayer;

namespace thalweg {

enum class Geometry { none, point, point_z, line, line_z, polygons };

/// The vertices of a ring, in either orientation. Repeating the first vertex at the end is optional.
using Ring = std::vector<GridPoint>;
/// The outer ring, then the holes.
using Polygon = std::vector<Ring>;

/// Streams features into a vector layer. Vertices are grid coordinates with z in metres, and are written
/// in the DEM's CRS and height unit. `values` follow the layer's own fields, and `inherited` those that
/// it copied from an input.
class Layer {
 public:
  class Writer;
  explicit Layer(Writer& writer) : writer_(&writer) {}

  void write_row(const Row& values, const Row& inherited = {}) const;
  void write_point(const GridPoint& point, const Row& values, const Row& inherited = {}) const;
  /// A single vertex is doubled, so that the line is valid in every format.
  void write_line(std::span<const GridPoint> vertices, const Row& values, const Row& inherited = {}) const;
  /// Writes one multipolygon.
  void write_polygons(std::span<const Polygon> parts, const Row& values, const Row& inherited = {}) const;

 private:
  Writer* writer_;
};

}  // namespace thalweg
