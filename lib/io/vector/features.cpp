#include "io/vector/features.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/table/table_limit.hpp"
#include "io/vector/vector_source.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// Returns the members of a collection, at any depth, or else the geometry itself. With `splits_polygons`, a
/// polygon is a collection of its rings.
std::vector<const OGRGeometry*> flatten_geometry(const OGRGeometry& geometry, bool splits_polygons = false) {
  std::vector<const OGRGeometry*> parts;
  std::vector pending{&geometry};
  while (!pending.empty()) {
    const OGRGeometry* next = pending.back();
    pending.pop_back();
    if (splits_polygons && wkbFlatten(next->getGeometryType()) == wkbPolygon) {
      for (const OGRLinearRing* ring : *next->toPolygon()) parts.push_back(ring);
      continue;
    }
    if (OGR_GT_IsSubClassOf(wkbFlatten(next->getGeometryType()), wkbGeometryCollection) == 0) {
      parts.push_back(next);
      continue;
    }
    const OGRGeometryCollection& members = *next->toGeometryCollection();
    for (int i = members.getNumGeometries() - 1; i >= 0; --i) pending.push_back(members.getGeometryRef(i));
  }
  return parts;
}

/// Returns the line strings of `geometry` whose bounding boxes come within `margin` cells of the grid, in
/// grid coordinates.
std::vector<std::vector<GridPoint>> collect_grid_lines(const OGRGeometry& geometry,
                                                       const Georeference& georeference,
                                                       bool includes_outlines, double margin) {
  const Shape& shape = georeference.shape();
  std::vector<std::vector<GridPoint>> lines;
  for (const OGRGeometry* part : flatten_geometry(geometry, includes_outlines)) {
    if (wkbFlatten(part->getGeometryType()) != wkbLineString) continue;
    std::vector<GridPoint> line;
    OGREnvelope bounds;
    for (const OGRPoint& vertex : *part->toLineString()) {
      const GridPoint position = georeference.locate_in_grid(vertex.getX(), vertex.getY());
      if (!std::isfinite(position.x + position.y)) continue;
      line.push_back(position);
      bounds.Merge(position.x, position.y);
    }
    if (bounds.MaxX >= -margin && bounds.MaxY >= -margin && bounds.MinX <= shape.column_count + margin &&
        bounds.MinY <= shape.row_count + margin) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

LineFeatures read_grid_lines(const std::string& path, const Georeference& georeference,
                             bool includes_outlines, bool reads_attributes, double margin = 0) {
  bool has_lines = false;
  const auto crosses_grid = [&](const OGRGeometry& geometry) {
    has_lines =
        has_lines || geometry.getDimension() == 1 || (includes_outlines && geometry.getDimension() == 2);
    return !collect_grid_lines(geometry, georeference, includes_outlines, margin).empty();
  };
  auto [table, geometries] = read_vector_source(path, 1, georeference.crs(), crosses_grid, reads_attributes);
  LineFeatures result{.attributes = std::move(table)};
  for (std::size_t row = 0; row < geometries.size(); ++row) {
    if (!geometries[row]) continue;
    result.lines.append_range(georeference.repeat_lines(
        collect_grid_lines(*geometries[row], georeference, includes_outlines, margin)));
    result.row_indices.resize(result.lines.size(), row);
    result.is_ring.resize(result.lines.size(), geometries[row]->getDimension() == 2);
  }
  if (!result.lines.empty()) return result;
  if (has_lines) throw Error("no line of " + path + " crosses the DEM", "check its position and CRS");
  throw Error(path + " holds no lines");
}

/// A point on the far edge belongs to the last cell, even after conversion to float.
double clamp_to_last_cell(double coordinate, int cell_count) {
  return std::min<double>(coordinate, std::nextafter(static_cast<float>(cell_count), 0.0F));
}

}  // namespace

std::vector<std::size_t> find_label_fields(const std::vector<Field>& fields) {
  std::vector<std::size_t> indices;
  for (const char* name : {"name", "label", "station", "site", "site_no", "station_nm", "station_id",
                           "site_id", "monitoring_location_id", "id"}) {
    if (const auto index = find_field(fields, {name})) indices.push_back(*index);
  }
  return indices;
}

Points read_points(const std::string& path, const Georeference& georeference) {
  auto [table, geometries] = read_vector_source(path, 0, georeference.crs());
  const Shape& shape = georeference.shape();
  const auto label_fields = find_label_fields(table.fields);
  const std::string file_name = get_display_name(path);
  // The name of a file in memory means nothing to the user.
  const bool is_anonymous = path.starts_with("/vsimem/") && table.rows.size() == 1 && label_fields.empty();
  Points result{.fields = table.fields};
  result.points.reserve(table.rows.size());
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    // Moving each row out keeps one copy of the table in memory.
    const Row attributes = std::move(table.rows[row]);
    const auto geometry = std::move(geometries[row]);
    const std::string label = label_fields.empty() ? "" : attributes[label_fields.front()].to_string();
    const std::string name = is_anonymous
                                 ? "the point"
                                 : std::format("point {}{} of {}", row + 1,
                                               label.empty() ? "" : " (\"" + label + "\")", file_name);
    if (!geometry) throw Error(name + " has no position", "give it one or remove it");
    if (geometry->IsEmpty() != 0)
      throw Error(name + " cannot be reprojected to the DEM's CRS", "check its CRS");
    const auto parts = flatten_geometry(*geometry);
    check_table_memory(
        static_cast<double>(result.points.size() + parts.size()) *
            (table_bytes_per_row + static_cast<double>(attributes.size()) * table_bytes_per_cell),
        path);
    for (const OGRGeometry* part : parts) {
      if (part->getDimension() != 0)
        throw Error(name + " is a " + to_lower_case(part->getGeometryName()), "give points");
      const OGRPoint& point = *part->toPoint();
      const auto [x, y, z] = georeference.locate_in_grid(point.getX(), point.getY());
      if (!(x >= 0 && y >= 0 && x <= shape.column_count && y <= shape.row_count)) {
        throw Error(
            std::format("{} lies off the DEM, at {}, {}", name, format_number(point.getX()),
                        format_number(point.getY())),
            std::format(
                "check its position and CRS{}",
                is_text_table(path) ? " (x and y are in the DEM's CRS, lon and lat in degrees)" : ""));
      }
      result.points.push_back({clamp_to_last_cell(x, shape.column_count),
                               clamp_to_last_cell(y, shape.row_count), name, attributes});
    }
  }
  if (result.points.empty()) throw Error(path + " holds no points");
  return result;
}

std::vector<std::vector<GridPoint>> read_lines(const std::string& path, const Georeference& georeference,
                                               bool includes_outlines) {
  return read_grid_lines(path, georeference, includes_outlines, false).lines;
}

LineFeatures read_lines_with_attributes(const std::string& path, const Georeference& georeference) {
  return read_grid_lines(path, georeference, false, true);
}

LineFeatures read_outlines_with_attributes(const std::string& path, const Georeference& georeference,
                                           double margin) {
  return read_grid_lines(path, georeference, true, true, margin);
}

}  // namespace thalweg
