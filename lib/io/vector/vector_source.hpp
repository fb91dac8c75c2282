#pragma once

#include <ogr_geometry.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/table/table.hpp"
#include "io/table/text_table.hpp"

namespace thalweg {

struct VectorSource {
  /// The attributes. Those of a layer of lines or polygons are read only on request.
  Table table;
  /// One for each feature, in the requested CRS. Null if the feature has none, and empty if reprojection
  /// failed.
  std::vector<std::unique_ptr<OGRGeometry>> geometries;
};

/// Receives a geometry in the requested CRS, and returns whether to keep it.
using GeometryFilter = std::function<bool(const OGRGeometry&)>;

/// Reads the layer that `name` selects with QGIS's `file|layername=NAME`, or else the only one that can hold
/// geometries of `dimension`: 0 for points, 1 for lines or 2 for polygons.
/// A table's geometries come from its columns: WKT, x and y, or longitude and latitude. `filter` applies to
/// lines and polygons, as they are read.
VectorSource read_vector_source(const std::string& name, int dimension, const OGRSpatialReference* crs,
                                const GeometryFilter& filter = {}, bool reads_attributes = false);

}  // namespace thalweg
