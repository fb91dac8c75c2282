#pragma once

#include "algorithms/water/overland.hpp"
#include "products/simulation.hpp"

namespace thalweg {

/// In m/s.
inline constexpr double millimetre_per_hour = 1e-3 / 3600;

extern const Option rain;

/// `options`, with those that read_rain() and read_soil() read.
std::vector<const Option*> append_rain_options(std::vector<const Option*> options);
void check_rain_options(const StageContext& stage);
RainInputs read_rain(StageContext& stage, const Timeline& timeline, const Terrain& terrain);
Soil read_soil(StageContext& stage, const Terrain& terrain);
/// After the run, reports the mean rain and losses through time, if there is rain.
void report_hyetograph(StageContext& stage, const OverlandSolver& solver);

}  // namespace thalweg
