#pragma once

// Each function returns HTML figures for report.html, or an empty string if the map lacks their products.

#include <string>

#include "presentation/drawn_network.hpp"
#include "presentation/report_reader.hpp"

namespace thalweg {

/// Plots slope against area, and the distribution of hillslope length by value and by aspect.
std::string render_slope_figures(const FinishedMap& map, const DrawnNetwork& network,
                                 const ReportReader& report);

/// Plots dimensionless relief against dimensionless erosion rate. Reads the file of `hillslope-table`.
std::string render_relief_figure(const FinishedMap& map, const ReportReader& report);

}  // namespace thalweg
