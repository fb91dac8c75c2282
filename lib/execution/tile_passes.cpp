#include "execution/tile_passes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "execution/tiling.hpp"

namespace thalweg {

void visit_tiles_until_stable(const GridContext& context, const TilePasses& passes,
                              const std::function<bool(RowRange)>& is_active,
                              const std::function<void(std::span<const RowRange>)>& visit) {
  const int row_count = context.shape().row_count;
  const Tiling* tiling = context.tiling();
  const int strip_row_count = tiling == nullptr ? row_count : passes.strip_row_count;
  const int strip_count = (row_count - 1) / strip_row_count + 1;
  const int strips_per_tile = tiling == nullptr ? 1 : tiling->tile_row_count / strip_row_count;
  const bool is_cluster = tiling != nullptr && tiling->cluster;

  for (bool is_upward = passes.starts_upward; is_active({0, row_count}); is_upward = !is_upward) {
    // Strips are counted from the side where the pass begins.
    const auto get_rows = [&](int first, int last) {
      if (is_upward) std::tie(first, last) = std::pair(strip_count - last, strip_count - first);
      return RowRange{first * strip_row_count, last == strip_count ? row_count : last * strip_row_count};
    };
    std::vector<RowRange> tiles;
    for (int strip = 0, end = 0; strip < strip_count; strip = std::max(strip + 1, end)) {
      if (!is_active(get_rows(strip, strip + 1))) continue;
      const int first = std::max(end, strip - strips_per_tile / 2);
      end = std::min(first + strips_per_tile, strip_count);
      tiles.push_back(get_rows(first, end));
      if (!is_cluster) visit(std::exchange(tiles, {}));
    }
    if (!tiles.empty()) visit(tiles);
  }
}

void visit_tiles_until_stable(const GridContext& context, const std::function<bool(std::size_t)>& is_active,
                              const std::function<void(std::span<const std::size_t>)>& visit) {
  const int tile_row_count =
      context.tiling() != nullptr ? context.tiling()->tile_row_count : context.shape().row_count;
  const auto get_tile_index = [&](int y) { return static_cast<std::size_t>(y / tile_row_count); };
  const auto has_active_tile = [&](RowRange rows) {
    return std::ranges::any_of(
        std::views::iota(get_tile_index(rows.top), get_tile_index(rows.bottom - 1) + 1), is_active);
  };
  visit_tiles_until_stable(context, {tile_row_count}, has_active_tile, [&](std::span<const RowRange> tiles) {
    std::vector<std::size_t> tile_indices;
    for (const RowRange& tile : tiles) tile_indices.push_back(get_tile_index(tile.top));
    visit(tile_indices);
  });
}

}  // namespace thalweg
