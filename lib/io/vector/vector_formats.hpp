// The formats that hold features with all their fields, and the CRSs that each can hold.
#pragma once

#include <string>

class GDALDriver;
class OGRSpatialReference;

namespace thalweg {

/// Returns the driver for the extension of `path`. Throws an Error, which calls the file `display_name`, if
/// the format cannot hold a product in `crs`, which is null if there is none.
GDALDriver& select_vector_driver(const std::string& path, const std::string& display_name,
                                 const OGRSpatialReference* crs);

/// Returns whether the format of `path` holds several layers in one file.
bool holds_several_layers(const std::string& path);

/// Returns the file for a layer after the first, in a format of one layer per file: STEM_layer.ext.
std::string get_side_file_path(const std::string& path, const std::string& layer_name);

bool has_epsg_code(const OGRSpatialReference& crs);

}  // namespace thalweg
