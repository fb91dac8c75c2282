#include "algorithms/drainage/cuts.hpp"

#include <algorithm>

#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

NoResult lower_tile_cells(const GridContext& tile, const std::vector<CutCell>& cells,
                          const Grid<float>& height, const Grid<float>& lowered) {
  lowered.copy_from(height, tile.shape().get_interior_begin(), tile.shape().get_interior_end());
  launch_items(tile, landscape_kernel("lower_cut_cells"), cells.size(), tile.shape(),
               Buffer<CutCell>(tile.device(), cells), lowered);
  return {};
}

}  // namespace

void Cuts::append_path(const GridContext& context, std::span<const CutCell> path,
                       std::span<const float> ground, CutSource source) {
  if (cells.empty()) {
    cells = context.make_vector<CutCell>();
    breaches = context.make_vector<Cut>();
  }
  const std::size_t offset = cells.size();
  cells.append(path);
  const auto get_depth = [&](std::size_t i) { return ground[i] - path[i].height; };
  const auto append_cut = [&](std::size_t inlet, std::size_t outlet) {
    std::size_t crest = inlet;
    for (auto i = inlet; i <= outlet; ++i) {
      if (get_depth(i) > get_depth(crest)) crest = i;
    }
    breaches.push_back({offset + inlet, offset + crest, offset + outlet, get_depth(crest), source});
  };
  const std::size_t previous_count = breaches.size();
  for (std::size_t i = 0; i < path.size() && source == CutSource::burn; ++i) {
    const std::size_t first = i;
    while (i < path.size() && get_depth(i) >= min_cut_relief) ++i;
    if (i > first) append_cut(std::max<std::size_t>(first, 1) - 1, std::min(i, path.size() - 1));
  }
  if (breaches.size() == previous_count) append_cut(0, path.size() - 1);
}

Grid<float> apply_cuts(const GridContext& context, const Grid<float>& height, const Cuts& cuts) {
  auto cells = cuts.cells;
  std::ranges::sort(cells, {}, &CutCell::y);
  const auto lowered = context.make_grid<float>();
  const auto tiles = split_into_tiles(context);
  run_tasks<lower_tile_cells>(
      context, tiles, 1,
      [&](std::size_t i) {
        const auto find_row = [&](int y) { return std::ranges::lower_bound(cells, y, {}, &CutCell::y); };
        return std::tuple(std::vector(find_row(tiles[i].top), find_row(tiles[i].bottom)), height,
                          write_only(lowered));
      },
      [](std::size_t /*i*/, NoResult /*done*/) {});
  return lowered;
}

}  // namespace thalweg
