#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// Like compute_wetness(), with the specific area and the filled surface each smoothed by a Gaussian whose
/// standard deviation is `smoothing` metres.
Grid<float> compute_smoothed_wetness(const Drainage& drainage, const Grid<float>& specific_area,
                                     double minimum_slope, double smoothing);

/// The length-slope factor of the Universal Soil Loss Equation, after Moore and Burch (1986).
Grid<float> compute_ls_factor(const GridContext& context, const Grid<float>& specific_area,
                              const Grid<float>& slope);

}  // namespace thalweg
