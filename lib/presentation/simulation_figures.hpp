#pragma once

#include <string>

#include "presentation/annotated_map.hpp"
#include "presentation/report_reader.hpp"

namespace thalweg {

/// The parts of report.html that describe a simulation. All are empty if the map lacks it.
struct SimulationFigures {
  std::string summary;  ///< Entries of a description list.
  std::string sections;
  MapAnnotations annotations;
};

/// Returns the hydrographs, the rain, the water balance and the crossings. Reads the file of `water-gauges`.
SimulationFigures render_storm_figures(const FinishedMap& map, const ReportReader& report);

/// Returns the surface's height at each gauge. Reads the file of `wave-gauges`.
SimulationFigures render_wave_figures(const FinishedMap& map, const ReportReader& report);

}  // namespace thalweg
