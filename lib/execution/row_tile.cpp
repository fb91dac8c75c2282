#include "execution/row_tile.hpp"

#include <numeric>

namespace thalweg {

RowTile::RowTile(const GridContext& full_grid, RowRange rows, int halo)
    : is_tiled_(full_grid.tiling() != nullptr),
      context_(is_tiled_ ? full_grid.make_window(full_grid.shape().make_window(rows, halo)) : full_grid) {
  if (!is_tiled_) return;
  full_grid.tiling()->heartbeat();
  full_grid.device().scratch()->drop_pages();  // The tile and the host's vectors share one memory budget.
}

RawBuffer RowTile::open_rows(const RawBuffer& grid, std::size_t cell_bytes, RawBuffer::Access access) {
  const Shape& shape = context_.shape();
  return open({grid, shape.get_origin_index() * cell_bytes, shape.padded_cell_count() * cell_bytes,
               shape.get_interior_begin() * cell_bytes, shape.get_interior_end() * cell_bytes},
              access);
}

RawBuffer RowTile::open(Window window, RawBuffer::Access access) {
  if (!is_tiled_) return window.buffer;
  window.view = window.buffer.open_window(context_.device(), window.offset, window.bytes, access);
  if (access == RawBuffer::Access::read) return window.view;
  window.view.prepare_writes(window.first, window.last);
  writable_windows_.push_back(window);
  return window.view;
}

void RowTile::finish() {
  for (const Window& window : std::exchange(writable_windows_, {}))
    window.buffer.close_window(window.view, window.offset, window.first, window.last);
}

std::vector<RowRange> split_into_tiles(const GridContext& context) {
  const int rows = context.shape().row_count;
  const Tiling* tiling = context.tiling();
  const int step = tiling != nullptr ? tiling->tile_row_count : rows;
  std::vector<RowRange> tiles;
  for (int top = 0; top < rows; top = tiles.back().bottom)
    tiles.push_back({top, top + std::min(step, rows - top)});
  return tiles;
}

void visit_items_by_tile(const GridContext& context, int halo, std::size_t count,
                         const std::function<int(std::size_t)>& get_row,
                         const std::function<void(RowTile&, std::span<const std::uint32_t>)>& visit) {
  const auto tiles = split_into_tiles(context);
  std::vector<std::size_t> ends(tiles.size() + 1);
  auto order = context.make_vector<std::uint32_t>();
  if (tiles.size() == 1) {
    order =
        context.generate_vector(ends[0] = count, [](std::size_t i) { return static_cast<std::uint32_t>(i); });
  } else {
    const auto get_tile_index = [&](std::size_t i) { return get_row(i) / tiles[0].bottom; };
    for (std::size_t i = 0; i < count; ++i) ++ends[get_tile_index(i) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    order.resize_for_overwrite(count);
    for (std::uint32_t i = 0; i < count; ++i) order[ends[get_tile_index(i)]++] = i;
  }

  for (std::size_t i = 0, first = 0; i < tiles.size(); first = ends[i++]) {
    if (first == ends[i]) continue;
    RowTile tile(context, tiles[i], halo);
    visit(tile, order.subspan(first, ends[i] - first));
    tile.finish();
  }
  if (context.tiling() != nullptr) context.device().trim();
}

}  // namespace thalweg
