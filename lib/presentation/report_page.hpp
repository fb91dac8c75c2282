#pragma once

#include <string>
#include <vector>

#include "presentation/drawn_network.hpp"
#include "presentation/simulation_figures.hpp"

namespace thalweg {

/// The parts of the page that come from the files of vector products.
struct LayerFigures {
  LayerFigures(const FinishedMap& map, const ReportReader& report);

  SimulationFigures storm;
  SimulationFigures waves;
  MapAnnotations overview_annotations;
  std::string path_section;
  std::string relief_figure;
  std::string distribution_section;
};

/// Returns the sections of charts that describe the terrain.
std::string render_terrain_sections(const FinishedMap& map, const DrawnNetwork& network,
                                    const ReportReader& report, const LayerFigures& layer_figures);

/// Returns the image of `raster` for the page. It is large if it leads a part of the page.
MapImage render_product_image(const FinishedMap& map, const MappedProduct& raster, const Preview& relief);

/// The parts of the page that are rendered in parallel beforehand.
struct ReportParts {
  LayerFigures layer_figures;
  std::string overview_png;
  std::string terrain_sections;
  std::vector<MapImage> images;  ///< One for each of the map's products; empty for a vector product.
};

/// Returns report.html, which contains no script, external resource or directory name.
std::string render_report_page(const FinishedMap& map, const DrawnNetwork& network,
                               const ReportReader& report, const ReportParts& parts);

}  // namespace thalweg
