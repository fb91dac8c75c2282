#pragma once

// Rain as a raster through time.

#include "algorithms/water/rain.hpp"
#include "products/simulation.hpp"

namespace thalweg {

extern const Option rain_period;
extern const Option rain_unit;

/// Returns the start of the first frame of `series`, which is the value of `option`, since the series'
/// origin.
double find_rain_start(const StageContext& stage, const Option& option, const RasterSeries& series);

/// Returns rain that reads the frames of `series` as the simulation reaches them. `stage` must outlive it.
RainInputs stream_rain_frames(StageContext& stage, const Option& option, const RasterSeries& series,
                              const Timeline& timeline, const Terrain& terrain);

}  // namespace thalweg
