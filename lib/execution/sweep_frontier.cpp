#include "execution/sweep_frontier.hpp"

#include <algorithm>
#include <numeric>

namespace thalweg::detail {
namespace {

/// The index in FrontierStore::parts_ of the items of row `y`.
std::size_t get_part_index(int y) {
  const int row = y % Tiling::row_unit;
  return std::size_t{3} * (y / Tiling::row_unit) + (row == 0 ? 0 : row < Tiling::row_unit - 1 ? 1 : 2);
}

}  // namespace

FrontierItems list_frontier(const GridContext& tile, const Program& program,
                            const Grid<std::uint8_t>& successors, const Grid<std::uint8_t>& epochs,
                            std::uint32_t epoch, Buffer<std::uint64_t> transients, int word_count) {
  const auto items = collect_on_device<std::uint64_t>(
      tile.device(), tile.shape().interior_cell_count() / 16 * (1 + word_count), [&](const auto&... list) {
        launch_rows(tile, program.kernel("list_sweep_frontier"), successors, epochs, epoch, transients,
                    word_count, list...);
      });
  transients = {};  // The host's copy of the items may need their memory.
  return items.read();
}

void restore_frontier(const GridContext& tile, const Program& program, const FrontierItems& items,
                      const Buffer<std::uint64_t>& transients, int word_count) {
  if (items.empty()) return;
  launch_items(tile, program.kernel("restore_sweep_frontier"), items.size() / (1 + word_count), tile.shape(),
               Buffer<std::uint64_t>(tile.device(), items), word_count, transients);
}

FrontierStore::FrontierStore(const GridContext& context, int word_count)
    : context_(context),
      item_size_(1 + word_count),
      parts_(get_part_index(context.shape().row_count - 1) + 1) {}

FrontierItems FrontierStore::load_items(RowRange tile) const {
  const auto first = parts_.begin() + static_cast<std::ptrdiff_t>(get_part_index(std::max(tile.top - 1, 0)));
  const auto last =
      parts_.begin() +
      static_cast<std::ptrdiff_t>(get_part_index(std::min(tile.bottom, context_.shape().row_count - 1)) + 1);
  FrontierItems items(std::accumulate(first, last, std::size_t{0},
                                      [](std::size_t sum, const Part& part) { return sum + part.count; }));
  std::size_t offset = 0;
  for (const Part& part : std::span(first, last)) {
    part.file.read(std::span(items).subspan(offset, part.count), part.first);
    offset += part.count;
  }
  return items;
}

void FrontierStore::replace_items(RowRange tile, const FrontierItems& items) {
  const std::size_t first_index = get_part_index(tile.top);
  const auto parts =
      std::span(parts_).subspan(first_index, get_part_index(tile.bottom - 1) + 1 - first_index);
  const auto get_part = [&](std::size_t offset) -> Part& {
    return parts[get_part_index(context_.shape().get_y(static_cast<CellIndex>(items[offset]))) - first_index];
  };
  const Buffer<std::uint64_t> file(context_.device(), items.size());
  std::ranges::fill(parts, Part{file});
  if (items.empty()) return;
  for (std::size_t offset = 0; offset < items.size(); offset += item_size_)
    get_part(offset).count += item_size_;
  std::size_t first = 0;
  for (Part& part : parts) part.first = std::exchange(first, first + std::exchange(part.count, 0));
  const auto words = file.map_for_overwrite();
  for (std::size_t offset = 0; offset < items.size(); offset += item_size_) {
    Part& part = get_part(offset);
    std::ranges::copy(std::span(items).subspan(offset, item_size_),
                      words.subspan(part.first + part.count, item_size_).begin());
    part.count += item_size_;
  }
}

}  // namespace thalweg::detail
