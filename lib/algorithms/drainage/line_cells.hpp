#pragma once

#include <compare>
#include <vector>

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

struct LineCell {
  int x = 0;
  int y = 0;

  auto operator<=>(const LineCell&) const = default;
};

/// The eight-connected cells under a line, without consecutive duplicates, and the same for either direction
/// of the line. Parts outside the grid are clamped to its padding.
std::vector<LineCell> rasterize_line(std::vector<Vertex> line, const Shape& shape);

/// Joins the lines that meet end to end where no third line ends. The result does not depend on the order or
/// the direction of `lines`.
std::vector<std::vector<Vertex>> merge_lines(std::vector<std::vector<Vertex>> lines);

/// `surface.cover` with COVER_BARRIER under `lines`. A barrier is four-connected, so no diagonal step crosses
/// it.
Grid<std::uint8_t> mark_barriers(const Surface& surface, const std::vector<std::vector<Vertex>>& lines);

}  // namespace thalweg
