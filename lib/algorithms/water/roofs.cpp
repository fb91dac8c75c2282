#include "algorithms/water/roofs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <queue>
#include <ranges>

#include "algorithms/water/edges.hpp"

namespace thalweg {
namespace {

/// Returns the length of a step through each side, in sixteenths of the shortest. Integers keep ties exact.
std::array<std::int32_t, 4> get_side_lengths(const Spacing& spacing) {
  const double unit = std::min(spacing.dx, spacing.dy) / 16.0;
  const auto along_row = static_cast<std::int32_t>(std::lround(spacing.dx / unit));
  const auto along_column = static_cast<std::int32_t>(std::lround(spacing.dy / unit));
  return {along_row, along_row, along_column, along_column};
}

}  // namespace

Roofs::Roofs(const Terrain& terrain, const Grid<float>& bed)
    : context_(terrain.context), cells_(context_.make_vector<RoofCell>()) {
  const auto heights = terrain.height.map_for_reading();
  const auto bed_heights = bed.map_for_reading();
  const auto is_roof = [&](CellIndex cell) {
    return std::isnan(bed_heights[cell]) && !std::isnan(heights[cell]);
  };
  const auto all_cells = std::views::iota(CellIndex{0}, static_cast<CellIndex>(heights.size()));
  if (std::ranges::none_of(all_cells, is_roof)) return;

  // Dijkstra's algorithm, from the ground into the roofs.
  constexpr auto unreached = std::numeric_limits<std::int32_t>::max();
  const auto offsets = get_side_offsets(context_.shape());
  const auto lengths = get_side_lengths(context_.get_central_spacing());
  auto distances = context_.generate_vector(
      heights.size(), [&](std::size_t cell) { return std::isnan(bed_heights[cell]) ? unreached : 0; });
  using Entry = std::pair<std::int32_t, CellIndex>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto relax_neighbours = [&](CellIndex cell) {
    for (const auto [offset, length] : std::views::zip(offsets, lengths)) {
      if (!is_roof(cell + offset) || distances[cell] + length >= distances[cell + offset]) continue;
      distances[cell + offset] = distances[cell] + length;
      queue.emplace(distances[cell + offset], cell + offset);
    }
  };
  for (const CellIndex cell : all_cells) {
    if (distances[cell] == 0) relax_neighbours(cell);
  }
  while (!queue.empty()) {
    const auto [distance, cell] = queue.top();
    queue.pop();
    if (distance > distances[cell]) continue;
    unsigned outlet_sides = 0;
    for (std::size_t side = 0; side < offsets.size(); ++side) {
      if (distances[cell + offsets.at(side)] == distance - lengths.at(side)) outlet_sides |= 1U << side;
    }
    cells_.push_back({cell, static_cast<std::uint8_t>(outlet_sides)});
    relax_neighbours(cell);
  }
}

Grid<float> Roofs::compute_runoff(const Grid<float>& rain) const {
  const Shape& shape = context_.shape();
  const auto offsets = get_side_offsets(shape);
  const auto get_area = [&](CellIndex cell) {
    return context_.get_spacing(shape.get_x(cell), shape.get_y(cell)).area;
  };
  const auto runoff = context_.make_grid(0.0F);
  const auto rain_depths = rain.map_for_reading();
  const auto depths = runoff.map_for_update();
  for (std::size_t i = cells_.size(); i-- > 0;) {
    const auto [cell, outlet_sides] = cells_[i];
    const double depth = static_cast<double>(depths[cell]) + (rain_depths.empty() ? 1 : rain_depths[cell]);
    const double volume = depth * get_area(cell) / std::popcount(outlet_sides);
    depths[cell] = 0;
    for (std::size_t side = 0; side < offsets.size(); ++side) {
      const CellIndex outlet = cell + offsets.at(side);
      if ((outlet_sides & 1U << side) != 0) depths[outlet] += static_cast<float>(volume / get_area(outlet));
    }
  }
  return runoff;
}

}  // namespace thalweg
