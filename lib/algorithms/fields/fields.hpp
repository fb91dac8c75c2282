#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// A copy of `values` that is NaN wherever the DEM has no data, including closed holes.
Grid<float> mask_nodata(const FlowField& field, const Grid<float>& values);

/// Square metres of `area` per metre of width across the flow, at the cell's centre.
Grid<float> compute_specific_area(const FlowField& field, const Grid<float>& area);

Grid<float> multiply_grids(const GridContext& context, const Grid<float>& a, const Grid<float>& b);

/// The flow direction in degrees clockwise from north, or NaN where flow ends. `azimuth_of_up` is the azimuth
/// of the grid's upward direction, in degrees.
Grid<float> compute_flow_azimuth(const FlowField& field, double azimuth_of_up = 0);

/// ln(specific area / slope), with the slope of the filled surface.
Grid<float> compute_wetness(const Drainage& drainage, const Grid<float>& specific_area, double minimum_slope);

/// 1 where water from beyond the data's edge would pass, 0 elsewhere, and 255 for nodata.
Grid<std::uint8_t> compute_edge_inflow(const Drainage& drainage, const Progress& progress = ignore_progress);

}  // namespace thalweg
