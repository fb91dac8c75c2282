#pragma once

#include <optional>

#include "grid/terrain.hpp"

namespace thalweg {

/// A streamline from a hilltop to a channel.
struct HilltopSample {
  CellIndex hilltop = 0;
  std::int32_t label = 0;  ///< The flank that it descends.
  float length = 0;        ///< Metres.
  float relief = 0;        ///< Metres.
  float curvature = 0;     ///< Minus the Laplacian at the hilltop, per metre.
};

/// Sets the curvature of each sample, or NaN where the hilltop is too steep or too narrow to measure.
/// `smoothing` is as in compute_curvature(); if it is empty, the DEM's noise determines it. Returns the value
/// that was used.
double measure_hilltop_curvature(const Terrain& terrain, const SpillableVector<HilltopSample>& samples,
                                 std::optional<double> smoothing, const Progress& progress);

}  // namespace thalweg
