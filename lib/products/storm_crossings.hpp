#pragma once

#include <string>
#include <vector>

#include "algorithms/water/point_sources.hpp"
#include "pipeline/stage_context.hpp"
#include "products/storm_drainage.hpp"

namespace thalweg {

struct Crossing {
  Culvert culvert;
  std::string source;  ///< "culvert", "burn" or "automatic".
  std::string label;
};

/// Returns the culverts of the option `culverts`, and one for each other cut of the network that water needs.
/// `surface` has heights in enclosed nodata, and `bed` is the same with NaN in buildings and `wall_cells`.
std::vector<Crossing> read_crossings(StageContext& stage, const StormDrainage& drainage,
                                     const Terrain& surface, const Grid<float>& bed,
                                     const std::vector<CellCoordinates>& wall_cells);

/// Lists the largest peak flows in the report, and writes every crossing to `output` unless it is null.
void report_crossings(StageContext& stage, Output* output, const std::vector<Crossing>& crossings,
                      const std::vector<CulvertFlow>& flows);

}  // namespace thalweg
