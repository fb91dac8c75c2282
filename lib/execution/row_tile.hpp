#pragma once

#include <functional>
#include <span>
#include <vector>

#include "execution/tiling.hpp"
#include "grid/terrain.hpp"
#include "platform/parallel.hpp"

namespace thalweg {

/// Marks a grid or buffer argument that a tile's kernels read and write. Unmarked arguments are read-only.
template <class Array>
struct ReadWrite {
  Array array;
};
template <class Array>
ReadWrite<Array> read_write(const Array& array) {
  return {array};
}

/// Marks a grid argument whose every cell a tile's kernels write. If it has a padding value, the padding is
/// set too; a GPU does that by filling the whole grid first.
template <class T>
struct WriteOnly {
  Grid<T> grid;
  bool has_padding;
  T padding;
};
template <class T>
WriteOnly<T> write_only(const Grid<T>& grid) {
  return {grid, false, {}};
}
template <class T>
WriteOnly<T> write_only(const Grid<T>& grid, std::type_identity_t<T> padding) {
  return {grid, true, padding};
}

/// Sets the padding around the interior rows of `shape` to `value`.
template <class T>
void fill_padding(const Shape& shape, const HostView<T>& cells, const T& value) {
  parallel_for_each(shape.interior_row_count() + 1, [&](int row) {
    const int y = shape.interior_rows.top + row;
    const CellIndex first =
        row == 0 ? shape.get_interior_begin() : shape.get_index(shape.column_count, y - 1);
    const CellIndex last = y == shape.interior_rows.bottom ? shape.get_interior_end() : shape.get_index(0, y);
    std::ranges::fill(cells.subspan(first, last - first), value);
  });
}

/// Returns a grid whose padding is `padding`, and whose cells are undefined.
template <class T>
Grid<T> make_padded_grid(const GridContext& context, const T& padding) {
  if (context.tiling() != nullptr || !context.device().is_cpu()) return context.make_grid(padding);
  auto grid = context.make_grid<T>();
  fill_padding(context.shape(), grid.map_for_overwrite(), padding);
  return grid;
}

/// A band of rows of a tiled job, with a halo, made available to the device. For a job in memory it is the
/// whole DEM, and costs nothing.
class RowTile {
 public:
  /// Kernels may read `halo` rows, 1 or more, above and below.
  RowTile(const GridContext& full_grid, RowRange rows, int halo);

  [[nodiscard]] const GridContext& context() const { return context_; }

  /// Returns what a kernel on this tile receives in place of the argument: a window for a grid or a buffer,
  /// and any other value unchanged.
  template <class T>
  const T& bind_argument(const T& value) {
    return value;
  }
  template <class T>
  Grid<T> bind_argument(const Grid<T>& grid, RawBuffer::Access access = RawBuffer::Access::read) {
    return {open_rows(grid, sizeof(T), access), context_.shape()};
  }
  template <class T>
  Buffer<T> bind_argument(const Buffer<T>& table, RawBuffer::Access access = RawBuffer::Access::read) {
    return Buffer<T>(open({table, 0, table.bytes(), 0, table.bytes()}, access));
  }
  template <class Array>
  Array bind_argument(const ReadWrite<Array>& argument) {
    return bind_argument(argument.array, RawBuffer::Access::update);
  }
  template <class T>
  Grid<T> bind_argument(const WriteOnly<T>& argument) {
    const auto grid = bind_argument(argument.grid, RawBuffer::Access::overwrite);
    if (argument.has_padding && context_.device().is_cpu())
      fill_padding(context_.shape(), grid.map_for_overwrite(), argument.padding);
    if (argument.has_padding && !context_.device().is_cpu()) grid.fill(argument.padding);
    return grid;
  }

  /// Saves what kernels wrote to the interior rows.
  void finish();

 private:
  /// A window of `bytes` from `offset` in `buffer`. This tile may write the window's bytes [first, last).
  struct Window {
    RawBuffer buffer;
    std::size_t offset, bytes, first, last;
    RawBuffer view;
  };

  RawBuffer open_rows(const RawBuffer& grid, std::size_t cell_bytes, RawBuffer::Access access);
  RawBuffer open(Window window, RawBuffer::Access access);

  bool is_tiled_;
  GridContext context_;
  std::vector<Window> writable_windows_;
};

/// Returns the tiles that cover the DEM, from the top.
std::vector<RowRange> split_into_tiles(const GridContext& context);

/// Returns `input` itself for a job in memory, and a new grid for a tiled job, where another tile or a
/// repeated task may still read `input`.
template <class T>
Grid<T> reuse_if_untiled(const GridContext& context, const Grid<T>& input) {
  return context.tiling() != nullptr ? context.make_grid<T>() : input;
}

/// Groups `count` items by the tile that contains their row, and calls `visit` in this process for each tile
/// that has any, with their indices.
void visit_items_by_tile(const GridContext& context, int halo, std::size_t count,
                         const std::function<int(std::size_t)>& get_row,
                         const std::function<void(RowTile&, std::span<const std::uint32_t>)>& visit);

/// Returns a buffer of `value(i)` for each i in `indices`, computed on the host's cores.
template <class Function>
auto transform_indices(const Device& device, std::span<const std::uint32_t> indices, const Function& value) {
  const Buffer<std::invoke_result_t<Function, std::size_t>> buffer(device, indices.size());
  const auto values = buffer.map_for_overwrite();
  parallel_for_each(std::ssize(indices), [&](std::size_t i) { values[i] = value(indices[i]); });
  return buffer;
}

}  // namespace thalweg
