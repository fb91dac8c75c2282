#pragma once

#include <vector>

#include "algorithms/fields/tubes.hpp"

namespace thalweg {

/// The thresholds for a channel at one scale.
struct ChannelThresholds {
  double smoothing = 0;      ///< Standard deviation of the filter, in metres.
  double curvature = 0;      ///< The curvature across the valley, per metre, that the reference area needs.
  double min_curvature = 0;  ///< The least that counts at any contributing area.
  double area = 0;           ///< The minimum contributing area, in square metres.
};

/// The cells from which channels start, in no fixed order, and the thresholds that selected them.
struct ChannelCandidates {
  SpillableVector<CellIndex> cells;
  double noise = 0;           ///< The estimated standard deviation of the DEM's noise, in metres.
  double reference_area = 0;  ///< Square metres. The curvature needed varies as sqrt(reference_area / area).
  std::vector<ChannelThresholds> scales;
};

/// Finds the heads of the flow paths along which incision and contributing area indicate a channel, with
/// thresholds that follow from the DEM's own noise and roughness. A sensitivity above 1 lowers them.
ChannelCandidates find_by_incision(const Surface& surface, const Accumulation& accumulation,
                                   double sensitivity = 1, const Progress& progress = ignore_progress);

/// Selects every cell with a contributing area of at least `min_area` square metres.
ChannelCandidates find_by_area(const GridContext& context, const Accumulation& accumulation, double min_area);

}  // namespace thalweg
