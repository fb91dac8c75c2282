#pragma once

#include <string>

#include "presentation/finished_map.hpp"

namespace thalweg {

/// Returns the section of report.html with the joint distributions of streamline density and mean length.
/// Reads the file of `streamline-distribution`, and returns an empty string if the map lacks it.
std::string render_distribution_section(const FinishedMap& map);

}  // namespace thalweg
