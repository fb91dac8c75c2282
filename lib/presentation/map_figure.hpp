#pragma once

#include <string>

#include "presentation/image.hpp"

namespace thalweg {

/// An image of the entire DEM for report.html. All members are markup.
struct MapImage {
  std::string title;
  std::string name;  ///< The alternative text.
  std::string data_url;
  std::string legend;
  std::string caption;
};

/// Draws a raster product over the shaded relief.
MapImage render_map_image(const Viewport& viewport, const MappedProduct& raster, const Preview& relief);

/// Returns the viewport of a map in a grid of figures.
Viewport get_figure_viewport(const FinishedMap& map);

/// Returns an HTML figure for that grid.
std::string format_map_figure(const MapImage& image);

}  // namespace thalweg
