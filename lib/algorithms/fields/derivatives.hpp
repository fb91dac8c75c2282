#pragma once

#include "algorithms/fields/derivatives.h"
#include "grid/terrain.hpp"

// In these functions `smoothing` is the standard deviation of a Gaussian, in ground metres. Up to 0.85 cells,
// the window has 3 x 3 cells. Each result is NaN exactly where its input is.

namespace thalweg {

/// The maximum of `smoothing`, in cells. The time per cell and the halo of a tile are proportional to it.
constexpr int max_smoothing_cell_count = 100;

/// The magnitude of the gradient, in metres per metre.
Grid<float> compute_slope(const Terrain& terrain, double smoothing = 0);

/// Curvature per metre, positive where the surface is convex. `kind` is one of the CURVATURE_ values.
Grid<float> compute_curvature(const Terrain& terrain, int kind, double smoothing = 0);

/// The weighted mean of the `values` around each cell.
Grid<float> smooth_grid(const GridContext& context, const Grid<float>& values, double smoothing);

}  // namespace thalweg
