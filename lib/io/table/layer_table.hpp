#pragma once

// Selects a layer of a GDAL vector dataset, and reads its attributes.

#include <ogrsf_frmts.h>

#include <functional>
#include <optional>
#include <string>

#include "io/table/table.hpp"

namespace thalweg {

struct LayerName {
  std::string path;
  std::string layer;  ///< Empty if no layer is named.
};

/// Parses QGIS's syntax `file|layername=NAME`.
LayerName split_layer_name(const std::string& name);

/// Throws an Error if `path` is GeoJSON or XML past the table limit. GDAL parses all of such a file to open
/// it.
void check_text_layer_size(const std::string& path);

/// Returns the layer `layer_name`, or if that is empty, the only layer that can hold geometries of
/// `dimension`: 0 for points, 1 for lines, 2 for polygons, or -1 for any. Throws an Error if there is no such
/// layer or several.
OGRLayer& select_layer(GDALDataset& dataset, const std::string& path, const std::string& layer_name,
                       int dimension);

struct LayerReadOptions {
  bool reads_attributes = true;
  bool may_skip_features = false;
  /// Returns the bytes that the caller retains for a feature, or nothing to skip the feature.
  std::function<std::optional<std::size_t>(const OGRFeature&)> visit_feature;
};

/// Reads one feature at a time. Throws an Error as soon as the result exceeds the table limit.
Table read_layer_table(OGRLayer& layer, const std::string& path, const LayerReadOptions& options = {});

}  // namespace thalweg
