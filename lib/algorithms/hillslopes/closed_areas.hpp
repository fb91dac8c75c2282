#pragma once

#include "algorithms/hillslopes/watersheds.hpp"

namespace thalweg {

/// The land that drains to one sink, and where its water would reach open ground.
struct ClosedBasinOverflow {
  double area = 0;     ///< Square metres.
  CellIndex cell = 0;  ///< The first cell past the last pass, or 0 if there is none.
};

SpillableVector<ClosedBasinOverflow> find_closed_basin_overflows(const Drainage& drainage,
                                                                 const Accumulation& accumulation,
                                                                 const Progress& progress = ignore_progress);

/// For each PourPoint::label, the square metres that drain to closed basins which would overflow into that
/// catchment, directly or through one another. They are not part of PourPoint::area.
std::vector<double> measure_closed_areas(const SpillableVector<ClosedBasinOverflow>& overflows,
                                         const Accumulation& accumulation, const Watersheds& watersheds);

}  // namespace thalweg
