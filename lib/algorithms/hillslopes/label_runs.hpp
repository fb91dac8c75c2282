#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "grid/grid_context.hpp"

namespace thalweg {

/// Columns [first, last) of row y, which share a positive label.
struct LabelRun {
  std::int32_t label = 0;
  int y = 0;
  int first = 0;
  int last = 0;
  CellIndex first_cell = 0;

  /// The run's values in a grid, or those `offset` cells away.
  template <class T>
  [[nodiscard]] std::span<T> get_values(const HostView<T>& grid, CellIndex offset = 0) const {
    return grid.subspan(first_cell + offset, last - first);
  }
};

/// Calls `measure(run)` on the host's cores for each run of `labels`, and `merge(label, result)` for the runs
/// in storage order. So floating-point sums do not depend on the tiles or the threads. `rows` limits the
/// search.
template <class Measure, class Merge>
void reduce_label_runs(const Grid<std::int32_t>& labels, const Progress& progress, const Measure& measure,
                       const Merge& merge, std::optional<RowRange> rows = {}) {
  constexpr int batch_row_count = 128;
  const Shape& shape = labels.shape();
  const auto cells = labels.map_for_reading();
  std::vector<std::vector<std::pair<std::int32_t, std::invoke_result_t<Measure, LabelRun>>>> results(
      batch_row_count);
  const RowRange range = rows.value_or(RowRange{0, shape.row_count});
  for (int top = range.top; top < range.bottom; top += batch_row_count) {
    parallel_for_each(std::min(batch_row_count, range.bottom - top), [&](int row_index) {
      const int y = top + row_index;
      const auto row = cells.subspan(shape.get_index(0, y), shape.column_count);
      for (int first = 0, last = 0; first < shape.column_count; first = last) {
        const std::int32_t label = row[first];
        while (last < shape.column_count && row[last] == label) ++last;
        if (label > 0)
          results[row_index].emplace_back(label, measure({label, y, first, last, shape.get_index(first, y)}));
      }
    });
    for (auto& row_results : results) {
      for (const auto& [label, result] : row_results) merge(label, result);
      row_results.clear();
    }
    progress(static_cast<double>(top) / shape.row_count);
  }
}

}  // namespace thalweg
