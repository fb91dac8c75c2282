#include "grid/grid_context.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg {

GridContext::GridContext(Device device, const Shape& shape, std::vector<Spacing> spacing_table)
    : device_(std::move(device)),
      shape_(shape),
      table_(std::make_shared<const std::vector<Spacing>>(std::move(spacing_table))),
      spacings_(device_, *table_) {}

GridContext::GridContext(const Device& device, const Shape& shape, const Spacing& spacing)
    : GridContext(
          device, shape,
          std::vector(static_cast<std::size_t>(shape.row_count) * shape.spacing_block_count(), spacing)) {}

GridContext::GridContext(Device device, const Shape& shape, const Buffer<Spacing>& file_backed_table)
    : device_(std::move(device)),
      shape_(shape),
      table_(std::make_shared<const std::vector<Spacing>>(file_backed_table.read())),
      spacings_(file_backed_table) {}

GridContext GridContext::with_tiling(std::shared_ptr<const Tiling> tiling) const {
  GridContext tiled_context = *this;
  tiled_context.tiling_ = std::move(tiling);
  return tiled_context;
}

GridContext GridContext::make_window(const Shape& tile) const {
  GridContext window_context = *this;
  window_context.device_ = device_.with_scratch(nullptr);
  window_context.shape_ = tile;
  window_context.tiling_ = nullptr;
  window_context.spacings_ = Buffer<Spacing>(
      spacings_.open_window(window_context.device_, 0, spacings_.bytes(), RawBuffer::Access::read));
  return window_context;
}

double GridContext::get_max_cell_area() const { return std::ranges::max(*table_, {}, &Spacing::area).area; }

double GridContext::get_distance(int x, int y, double columns, double rows) const {
  const Spacing& cell = get_spacing(x, y);
  const double east = columns * cell.dx;
  const double south = rows * cell.dy;
  return std::sqrt(east * east + south * south + 2 * cell.skew * east * south);
}

}  // namespace thalweg
