#pragma once

#include <span>
#include <vector>

#include "algorithms/water/solver.hpp"

namespace thalweg {

/// The cells with data that one feature selects. A cell may occur more than once.
struct BoundaryCells {
  /// The cells at the data's edge that the lines run along, up to a cell inside or get_boundary_margin()
  /// outside.
  std::vector<CellCoordinates> edge;
  /// The four-connected cells under each line that does not keep to the edge.
  std::vector<CellCoordinates> inland;
  /// The cells whose centres the rings of a polygon enclose.
  std::vector<CellCoordinates> enclosed;
};

/// Returns how many cells outside the data a boundary may be drawn.
int get_boundary_margin(const Shape& shape);

/// `lines` are in columns and rows. With `is_polygon`, they are closed rings.
BoundaryCells find_boundary_cells(const Terrain& terrain, std::span<const std::vector<Vertex>> lines,
                                  bool is_polygon);

}  // namespace thalweg
