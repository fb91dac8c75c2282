#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// The result of a sweep of stream tubes. Closed holes have values here; mask_nodata() removes them.
struct Accumulation {
  Grid<float> area;  ///< Square metres whose flow passes through the cell, its own included.
  /// The flow direction of the greater outflow, coded as in algorithms/drainage/flow.h. Unlike the steepest
  /// descent, it follows the streamline without a bias toward the grid's axes.
  Grid<std::uint8_t> main_outflow;
  double area_total = 0;    ///< Square metres of all cells with data.
  double area_land = 0;     ///< `area_total` without the sea.
  double area_drained = 0;  ///< The flow at all outlets and sinks, which should equal `area_total`.
};

/// The fixed-point units per square metre in which a sweep of stream tubes counts unweighted area.
float get_area_scale(const GridContext& context);

Accumulation accumulate_area(const FlowField& field, const Progress& progress = ignore_progress);

/// The sum of weight x area over all that drains through each cell. A NaN weight counts as zero.
Grid<float> accumulate_weights(const FlowField& field, const Grid<float>& weights,
                               const Progress& progress = ignore_progress);

/// Mean metres that the streamlines through each cell have travelled.
Grid<float> compute_mean_length(const FlowField& field, const Progress& progress = ignore_progress);

}  // namespace thalweg
