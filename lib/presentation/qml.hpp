#pragma once

#include <string>

#include "presentation/finished_map.hpp"
#include "presentation/vector_style.hpp"

namespace thalweg {

/// Returns the QGIS style for a raster product. Bands with times become the frames of an animation.
std::string format_raster_qml(const MappedProduct& raster);

/// Returns `style` as a QGIS style file.
std::string format_layer_qml(const VectorStyle& style);

}  // namespace thalweg
