#pragma once

// Writes styles to the locations from which QGIS loads them automatically.

#include "io/common/destination.hpp"
#include "pipeline/output.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// Returns the name of the style file for the dataset `path`.
std::string get_style_file_name(const std::string& path);

/// Writes NAME.qml beside a raster, and beside each file that holds one layer, and fills the table of styles
/// of a GeoPackage that has one. The files must be closed, since styles depend on their features.
void add_style_files(const MappedProduct& mapped, const AddFile& add_file);

/// Appends QGIS's table of styles, empty, to a GeoPackage. Does nothing in other formats.
void add_style_table(const std::vector<MappedLayer>& layers, const Destination& destination, Output& output);

}  // namespace thalweg
