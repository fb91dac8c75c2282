#pragma once

#include <string>

#include "presentation/annotated_map.hpp"

namespace thalweg {

/// Adds the outlines and numbers of the raster `watersheds` to `annotations`, if the map has it.
void annotate_catchments(const FinishedMap& map, MapAnnotations& annotations);

/// Returns the section of report.html that lists the longest flow paths, and adds their lines to
/// `annotations`. Reads the file of `longest-paths`, if the map has it.
std::string render_path_section(const FinishedMap& map, MapAnnotations& annotations);

}  // namespace thalweg
