#include "algorithms/channels/overfill.hpp"

#include <algorithm>
#include <set>

#include "grid/neighbours.hpp"

namespace thalweg {

float Overfill::find_depth(CellIndex cell) const {
  const auto entry = std::ranges::lower_bound(entries, cell, {}, &Entry::cell);
  return entry != entries.end() && entry->cell == cell ? entry->depth : 0;
}

Overfill find_overfill(const Surface& surface, const Drainage& drainage) {
  const GridContext& context = surface.context;
  const Shape& shape = context.shape();
  Overfill overfill{context.make_vector<Overfill::Entry>()};
  if (drainage.water.runs.empty()) return overfill;
  const auto heights = surface.height.map_for_reading();
  const auto levels = drainage.level.map_for_reading();
  std::set<float> fill_levels;
  for (const auto& [y, first, last, body] : drainage.water.runs) {
    for (const CellIndex cell : {shape.get_index(first, y), shape.get_index(last - 1, y)}) {
      if (levels[cell] > heights[cell]) fill_levels.insert(levels[cell]);
    }
  }
  if (fill_levels.empty()) return overfill;

  const auto runs = find_patches(context, [&](CellIndex cell) {
    return levels[cell] > heights[cell] && fill_levels.contains(levels[cell]);
  });
  const auto cover = surface.cover.map_for_reading();
  const auto has_water = context.make_vector<bool>(runs.size());
  for (const auto& [y, first, last, patch] : runs) {
    has_water[patch] =
        has_water[patch] ||
        std::ranges::contains(cover.subspan(shape.get_index(first, y), last - first), COVER_WATER);
  }
  const auto is_offshore = [&](CellIndex cell) {
    for (int k = 0; k < 8; ++k) {
      if (cover[get_neighbour_index(shape, cell, k)] != COVER_WATER) return false;
    }
    return cover[cell] == COVER_WATER;
  };
  for (const auto& [y, first, last, patch] : runs) {
    if (!has_water[patch]) continue;
    for (CellIndex cell = shape.get_index(first, y); cell < shape.get_index(last, y); ++cell) {
      if (!is_offshore(cell)) overfill.entries.push_back({cell, levels[cell] - heights[cell]});
    }
  }
  return overfill;
}

}  // namespace thalweg
