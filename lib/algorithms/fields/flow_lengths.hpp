#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// Metres along the longest streamline that reaches each cell's centre, ignoring negligible flow.
Grid<float> compute_flow_length(const FlowField& field, const Progress& progress = ignore_progress);

/// Metres along the streamline from each cell's centre to the edge of the data, the sea or a sink.
Grid<float> compute_outlet_distance(const FlowField& field, const Progress& progress = ignore_progress);

}  // namespace thalweg
