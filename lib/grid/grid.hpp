#pragma once

#include <cstdint>

#include "common/grid_types.h"
#include "device/buffer.hpp"

namespace thalweg {

/// A position on a grid, in columns and rows from its north-west corner. The centre of cell (x, y) is at (x +
/// 0.5, y + 0.5).
struct Vertex {
  double x = 0;
  double y = 0;
};

/// The size and storage order that all grids of one DEM share.
///
/// Column x grows to the east and row y to the south. Rows are stored in order, with at least one cell of
/// padding on every side, so that a cell's eight neighbours can be read without a bounds test. The pitch is
/// an odd number of cache lines, which keeps the rows of a block from evicting each other.
///
/// The shape of a *tile* describes a window onto the DEM's grids. Its x and y are still the DEM's, but its
/// cell indices count from the start of the window, and its top and bottom padding holds the DEM's adjacent
/// rows.
struct Shape : ShapeFields {
  Shape() = default;
  Shape(int columns, int rows)
      : ShapeFields{.column_count = columns,
                    .row_count = rows,
                    .pitch = ((columns + 2 * GRID_MARGIN) / 16 | 1) * 16,
                    .interior_rows = {0, rows},
                    .stored_rows = {0, rows}} {}

  [[nodiscard]] CellIndex get_index(int x, int y) const {
    return (CellIndex{y} - stored_rows.top + 1) * pitch + GRID_MARGIN + x;
  }
  [[nodiscard]] int get_x(CellIndex cell) const { return static_cast<int>(cell % pitch) - GRID_MARGIN; }
  [[nodiscard]] int get_y(CellIndex cell) const {
    return static_cast<int>(cell / pitch) - 1 + stored_rows.top;
  }
  [[nodiscard]] bool contains(int x, int y) const {
    return x >= 0 && y >= 0 && x < column_count && y < row_count;
  }
  [[nodiscard]] std::int64_t cell_count() const { return std::int64_t{column_count} * row_count; }
  /// The number of elements in a grid, padding included.
  [[nodiscard]] std::size_t padded_cell_count() const {
    return static_cast<std::size_t>(get_index(GRID_MARGIN, stored_rows.bottom + 1));
  }
  [[nodiscard]] int spacing_block_count() const { return ((column_count - 1) >> spacing_shift) + 1; }

  /// Returns the shape of a window onto `tile` whose kernels can read `halo` rows above and below it.
  [[nodiscard]] Shape make_window(RowRange tile, int halo) const {
    Shape result = *this;
    result.interior_rows = tile;
    result.stored_rows = {tile.top - std::min(tile.top, halo - 1),
                          tile.bottom + std::min(row_count - tile.bottom, halo - 1)};
    return result;
  }
  [[nodiscard]] int interior_row_count() const { return interior_rows.bottom - interior_rows.top; }
  [[nodiscard]] std::int64_t interior_cell_count() const {
    return std::int64_t{column_count} * interior_row_count();
  }
  /// The index in the full grid of this window's cell 0.
  [[nodiscard]] CellIndex get_origin_index() const { return CellIndex{stored_rows.top} * pitch; }
  /// The range of indices that the interior rows cover, with their part of the full grid's padding.
  [[nodiscard]] CellIndex get_interior_begin() const {
    return interior_rows.top == 0 ? 0 : get_index(-GRID_MARGIN, interior_rows.top);
  }
  [[nodiscard]] CellIndex get_interior_end() const {
    return interior_rows.bottom == row_count ? static_cast<CellIndex>(padded_cell_count())
                                             : get_index(-GRID_MARGIN, interior_rows.bottom);
  }
};

inline Vertex get_cell_centre(const Shape& shape, CellIndex cell) {
  return {shape.get_x(cell) + 0.5, shape.get_y(cell) + 0.5};
}

/// One value for each cell, on a device.
template <class T>
class Grid : public Buffer<T> {
 public:
  Grid() = default;
  Grid(RawBuffer memory, const Shape& shape) : Buffer<T>(std::move(memory)), shape_(shape) {}
  Grid(const Device& device, const Shape& shape)
      : Grid(RawBuffer(device, shape.padded_cell_count() * sizeof(T), shape.pitch * sizeof(T)), shape) {}
  /// Sets every cell, and the padding, to `value`.
  Grid(const Device& device, const Shape& shape, const T& value)
      : Grid(
            RawBuffer(device, shape.padded_cell_count() * sizeof(T), shape.pitch * sizeof(T), is_zero(value)),
            shape) {
    if (!is_zero(value) || !this->file()) this->fill(value);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  static bool is_zero(const T& value) {
    return std::ranges::count(std::as_bytes(std::span(&value, 1)), std::byte{}) == sizeof(T);
  }

  Shape shape_;
};

}  // namespace thalweg
