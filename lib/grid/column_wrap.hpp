#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "grid/grid_context.hpp"

namespace thalweg {

/// Relates a raster that spans all longitudes to its *unwrapped grid*, which has two periods of columns, so
/// that flow can cross any meridian without periodic neighbours. Each cell has two copies there.
struct ColumnWrap {
  int period = 0;        ///< Columns in 360 degrees, or 0 for a grid that does not wrap.
  int first_column = 0;  ///< The raster's column at column 0 of the unwrapped grid, in [0, period).

  explicit operator bool() const { return period > 0; }

  [[nodiscard]] int to_file_column(int x) const { return (x + first_column) % period; }
  /// The column of the other copy of column x.
  [[nodiscard]] int get_other_copy(int x) const { return x < period ? x + period : x - period; }
  /// Whether column x is in the middle period, which lies between longitudes -180 and 180.
  [[nodiscard]] bool is_central(int x) const { return x >= period / 2 && x < period / 2 + period; }

  /// Copies each row of `source`, which has `file_shape`, to both periods of `destination`.
  template <class Source, class Destination>
  void repeat_columns(const Shape& file_shape, const Source& source, const Shape& shape,
                      const Destination& destination) const {
    parallel_for_each(shape.row_count, [&](int y) {
      const auto file_row = source.subspan(file_shape.get_index(0, y), period);
      for (const int x : {0, period}) {
        std::ranges::rotate_copy(file_row, file_row.begin() + first_column,
                                 destination.subspan(shape.get_index(x, y), period).begin());
      }
    });
  }
  /// Returns `file_grid` on the unwrapped grid of `context`, with `padding` around it.
  template <class T>
  [[nodiscard]] Grid<T> repeat_grid(const Grid<T>& file_grid, const GridContext& context, T padding) const {
    auto grid = context.make_grid<T>(padding);
    repeat_columns(file_grid.shape(), file_grid.map_for_reading(), context.shape(), grid.map_for_update());
    return grid;
  }

  /// Fills `file_row` from the unwrapped `row`: with the central copy of each cell, unless that is `nodata`
  /// or NaN.
  template <class T>
  void fold_row(std::span<const T> row, T nodata, std::span<T> file_row) const {
    for (int x = period / 2; x < period / 2 + period; ++x) {
      const bool has_data = row[x] != nodata && !std::isnan(row[x]);
      file_row[to_file_column(x)] = row[has_data ? x : get_other_copy(x)];
    }
    for (std::size_t x = period; x < file_row.size(); ++x) file_row[x] = file_row[x - period];
  }
};

}  // namespace thalweg
