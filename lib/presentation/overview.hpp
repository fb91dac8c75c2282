#pragma once

#include <string>

#include "presentation/drawn_network.hpp"
#include "presentation/image.hpp"

namespace thalweg {

/// Returns a viewport of two pixels per cell, clamped to 512 to 1024 pixels along its longer side.
Viewport get_overview_viewport(const FinishedMap& map);

/// Returns the denominator of the overview's map scale.
double get_overview_scale(const FinishedMap& map);

/// Returns sentences that explain the overview's symbols, each after a space.
std::string describe_overview_features(const DrawnNetwork& network);

/// Returns a PNG file of the network over the shaded relief. If the map has no network, its channel raster,
/// if any, is drawn instead.
std::string render_overview_png(const FinishedMap& map, const Preview& relief, const DrawnNetwork& network);

}  // namespace thalweg
