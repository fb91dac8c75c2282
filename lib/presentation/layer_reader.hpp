#pragma once

#include <gdal_priv.h>

#include <string>
#include <vector>

#include "presentation/finished_map.hpp"

namespace thalweg {

/// Reads the layers of a vector product from its closed files.
class LayerReader {
 public:
  explicit LayerReader(const MappedProduct& mapped) : mapped_(mapped) {}

  /// Returns null if the product has no such layer, or if GDAL cannot read its format. The result is valid
  /// until the next call of any member.
  OGRLayer* find_layer(const std::string& layer_name);

  /// Returns null if the layer has no CRS. The result is valid as long as that of find_layer().
  const OGRSpatialReference* find_crs(const std::string& layer_name);

  /// Returns the values of a field that are not null.
  std::vector<float> read_values(const std::string& layer_name, const std::string& field_name);

  /// Returns cartography::get_detail_scale() for a network with reaches, and otherwise 0.
  double measure_detail_scale();

 private:
  const MappedProduct& mapped_;
  std::string open_path_;
  GDALDatasetUniquePtr dataset_;
};

/// Returns the name that `field_name` has in the file of `layer`, since a shapefile truncates it.
std::string get_stored_field_name(const MappedLayer& layer, const std::string& field_name);

/// Limits the features that `layer` returns to `field_names`, with or without their geometry.
void select_fields(OGRLayer& layer, const std::vector<std::string>& field_names, bool with_geometry);

}  // namespace thalweg
