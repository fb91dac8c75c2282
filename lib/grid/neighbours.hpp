#pragma once

#include <array>

#include "grid/grid.hpp"

namespace thalweg {

/// Column and row offsets of the eight neighbours, clockwise from east, so that 1 << k is ESRI's D8 code.
inline constexpr std::array<int, 8> step_x{1, 1, 0, -1, -1, -1, 0, 1};
inline constexpr std::array<int, 8> step_y{0, 1, 1, 1, 0, -1, -1, -1};

constexpr int get_opposite(int k) { return k ^ 4; }

inline CellIndex get_neighbour_index(const Shape& shape, CellIndex cell, int k) {
  return cell + CellIndex{step_y[k]} * shape.pitch + step_x[k];
}

}  // namespace thalweg
