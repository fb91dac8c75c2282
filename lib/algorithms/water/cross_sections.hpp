#pragma once

#include <vector>

#include "algorithms/water/solver.hpp"

namespace thalweg {

/// A line across the valley of a gauge, from divide to divide. It passes through no cell's centre.
struct CrossSection {
  CellCoordinates cell{};  ///< Where depth and speed are measured.
  std::vector<Vertex> vertices;
  double length = 0;  ///< Metres.
};

struct GaugeSite {
  CellCoordinates cell{};
  double snap_radius = 0;  ///< How far the gauge may move to the valley's floor, in metres.
};

/// Returns the section of each site, from the terrain alone, by the rules in docs/methods.md. `bed` has
/// heights in the enclosed nodata of `terrain`, and is NaN in solid cells, to which no gauge moves.
std::vector<CrossSection> find_cross_sections(const Terrain& terrain, const Grid<float>& bed,
                                              const std::vector<GaugeSite>& sites);

}  // namespace thalweg
