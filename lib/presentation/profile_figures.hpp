#pragma once

#include <string>

#include "presentation/annotated_map.hpp"
#include "presentation/report_reader.hpp"

namespace thalweg {

/// Returns the section of report.html with the long profile and the chi plot of each of the largest basins.
std::string render_profile_section(const ReportReader& report);

/// Returns a marker with the letter of each of those basins at its outlet. Reads the network's file.
std::vector<MapMarker> locate_profile_basins(const FinishedMap& map, const ReportReader& report);

}  // namespace thalweg
