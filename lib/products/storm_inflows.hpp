#pragma once

#include "algorithms/water/point_sources.hpp"
#include "products/simulation.hpp"

namespace thalweg {

extern const Option inflow;
extern const Option hydrograph;

/// `open_ground` is NaN in buildings and walls.
std::vector<Inflow> read_inflows(StageContext& stage, const Timeline& timeline, const Terrain& terrain,
                                 const Grid<float>& open_ground);

}  // namespace thalweg
