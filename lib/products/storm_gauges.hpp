#pragma once

#include "algorithms/water/overland.hpp"
#include "products/simulation.hpp"

namespace thalweg {

std::vector<const Option*> get_storm_gauge_options();
Recorder record_hydrographs(StageContext& stage, Output& output, const Timeline& timeline,
                            const Terrain& terrain, const OverlandSolver& solver);

}  // namespace thalweg
