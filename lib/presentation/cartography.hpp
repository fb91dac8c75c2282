#pragma once

// The rules by which a channel network is generalised and drawn, for both QGIS's styles and overview.png.
// Sizes are in millimetres on the map. A scale is the denominator: 50000 for 1:50,000.

#include <algorithm>
#include <cmath>

#include "presentation/colour.hpp"

namespace thalweg::cartography {

constexpr Colour water_colour = Colour::from_rgb(0xa9d1f2);
constexpr Colour divide_colour = Colour::from_rgb(0x7d5233);
constexpr Colour cut_colour = Colour::from_rgb(0xd1217d);
constexpr Colour head_colour = Colour::from_rgb(0xe0621e);

constexpr double shore_width = 0.2;
constexpr double divide_width = 0.32;
constexpr double cut_width = 0.9;
constexpr double cut_ring_diameter = 2.6;
constexpr double cut_ring_width = 0.4;
constexpr double head_diameter = 1.7;
constexpr double confluence_diameter = 1.4;
constexpr double outlet_diameter = 2.2;

/// A feature is drawn once its catchment covers this many mm² of the map, which keeps the number of features
/// on the screen about constant at every scale.
constexpr double min_river_catchment = 55;
constexpr double min_cut_catchment = 150;
constexpr double min_outlet_catchment = 700;

/// A river has this width where its catchment is `min_river_catchment`, and widens with each decade of area.
constexpr double min_river_width = 0.17;
constexpr double river_width_per_decade = 0.27;
constexpr double max_river_width = 1.8;

/// Returns the area on the map, in mm², of `ground_area` in m².
inline double to_map_area(double ground_area, double scale) { return ground_area * 1e6 / (scale * scale); }

inline double get_river_width(double map_area) {
  const double decades = std::log10(std::max(map_area / min_river_catchment, 1.0));
  return std::min(min_river_width + river_width_per_decade * decades, max_river_width);
}

/// Returns the scale from which single reaches are distinguishable, because their mean basin is 18 mm across.
/// From there on, every reach, head, cut, outlet and basin is drawn.
inline double get_detail_scale(double mean_basin_area) { return std::sqrt(mean_basin_area) * 1000 / 18; }

/// Cuts follow each other closely, so their rings appear only from this multiple of the detail scale.
constexpr double cut_ring_scale_factor = 2;
/// Lines already show where confluences are, so their markers appear from this multiple of the detail scale.
constexpr double confluence_scale_factor = 0.4;

}  // namespace thalweg::cartography
