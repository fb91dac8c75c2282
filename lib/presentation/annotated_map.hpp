#pragma once

#include <array>
#include <string>
#include <vector>

#include "presentation/map_figure.hpp"

namespace thalweg {

/// A position in the DEM's CRS.
using MapPoint = std::array<double, 2>;

/// A labelled point on a map, which a chart or a table refers to.
struct MapMarker {
  MapPoint position;
  std::string label;  ///< A number or a letter.
  std::string css_class;
};

struct MapAnnotations {
  std::vector<MapMarker> markers;
  std::vector<std::vector<MapPoint>> outlines;
  std::vector<std::vector<MapPoint>> paths;
  std::string description;  ///< Sentences, each after a space.
};

/// Returns a figure of `image` with `annotations` and a scale bar, beside the markup `sidebar`.
std::string format_annotated_map(const FinishedMap& map, const MapImage& image,
                                 const MapAnnotations& annotations, const std::string& sidebar);

}  // namespace thalweg
