#pragma once

#include "algorithms/water/boundaries.hpp"
#include "products/simulation.hpp"

namespace thalweg {

extern const Option boundary_option;
/// It must be among the inputs of the Timeline.
extern const Option boundary_level;

struct BoundaryFile {
  /// Walls, then open edges, then levels, so that each kind overrides the ones before. An open line inside
  /// the data is held at `sink_level`.
  std::vector<Boundary> regions;
  /// The four-connected cells of the walls inside the data.
  std::vector<CellCoordinates> wall_cells;
};

/// Throws an Error if the options contradict each other. Call it from configure_layout.
void check_boundary_options(const StageContext& stage);

/// Reads the option `boundary`, if it is set. `terrain` is on the file's grid, and NaN outside the domain.
BoundaryFile read_boundary_file(StageContext& stage, const Timeline& timeline, const Terrain& terrain);

}  // namespace thalweg
