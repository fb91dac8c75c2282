#pragma once

#include "grid/grid_context.hpp"

namespace thalweg {

/// A DEM as the algorithms see it.
struct Terrain {
  GridContext context;
  Grid<float> height;  ///< Metres. NaN where there is no data, and in the padding.
};

}  // namespace thalweg
