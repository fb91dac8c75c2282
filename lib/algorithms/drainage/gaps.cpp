#include "algorithms/drainage/gaps.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg {
namespace {

/// In cells.
constexpr int max_gap_width = 8;
/// In cells. A shorter strip is a notch in a ragged mask.
constexpr int min_gap_length = 8;

/// Reads heights by row and column, or by column and row, so that one function serves gaps along both axes.
struct AxisView {
  const Shape& shape;
  const HostView<const float>& height;
  bool is_transposed;

  [[nodiscard]] CellIndex get_index(int position, int line) const {
    return is_transposed ? shape.get_index(line, position) : shape.get_index(position, line);
  }
  [[nodiscard]] float get_height(int position, int line) const {
    const int position_count = is_transposed ? shape.row_count : shape.column_count;
    return position < 0 || position >= position_count ? NAN : height[get_index(position, line)];
  }
};

/// The short runs of nodata that have data at both ends, along the lines of `view`, in order of line.
SpillableVector<PatchRun> list_spans(const GridContext& context, const AxisView& view,
                                     const SpillableVector<PatchRun>& outside) {
  auto spans = context.make_vector<PatchRun>();
  const auto add_span = [&](int first, int line) {
    if (std::isnan(view.get_height(first - 1, line))) return;
    for (int last = first + 1; last <= first + max_gap_width; ++last) {
      if (!std::isnan(view.get_height(last, line))) return spans.push_back({line, first, last, 0});
    }
  };
  for (const PatchRun& run : outside) {
    if (!view.is_transposed) {
      add_span(run.first, run.y);
      continue;
    }
    const auto heights_above = get_run_cells(view.shape, view.height, {run.y - 1, run.first, run.last, 0});
    for (int i = 0; i < std::ssize(heights_above); ++i) {
      if (!std::isnan(heights_above[i])) add_span(run.y, run.first + i);
    }
  }
  std::ranges::sort(spans, {}, [](const PatchRun& span) { return std::pair(span.y, span.first); });
  return spans;
}

void append_gap_cells(const GridContext& context, const AxisView& view,
                      const SpillableVector<PatchRun>& outside, SpillableVector<GapCell>& cells) {
  struct Strip {
    std::int64_t length = 0;
    std::int64_t cell_count = 0;
    std::int64_t vote_sum = 0;  ///< Spans across which the slope continues, less valleys and ridges.
  };
  const auto spans = list_spans(context, view, outside);
  label_runs(context, spans);
  const auto strips = context.make_vector<Strip>(spans.size());
  for (const auto& [line, first, last, patch] : spans) {
    const float slope_product = (view.get_height(first - 1, line) - view.get_height(first - 2, line)) *
                                (view.get_height(last + 1, line) - view.get_height(last, line));
    Strip& strip = strips[patch];
    ++strip.length;
    strip.cell_count += last - first;
    if (slope_product > 0) ++strip.vote_sum;
    if (slope_product < 0) --strip.vote_sum;
  }
  for (const auto& [line, first, last, patch] : spans) {
    const Strip& strip = strips[patch];
    if (strip.length < std::max<std::int64_t>(min_gap_length, 2 * strip.cell_count / strip.length) ||
        strip.vote_sum <= 0)
      continue;
    const double start_height = view.get_height(first - 1, line);
    const double end_height = view.get_height(last, line);
    for (int position = first; position < last; ++position) {
      const double fraction = (position - first + 1.0) / (last - first + 1);
      cells.push_back({view.get_index(position, line),
                       static_cast<float>(std::lerp(start_height, end_height, fraction))});
    }
  }
}

}  // namespace

SpillableVector<GapCell> find_gaps(const GridContext& context, const HostView<const float>& height,
                                   const SpillableVector<PatchRun>& outside) {
  auto cells = context.make_vector<GapCell>();
  for (const bool is_transposed : {false, true})
    append_gap_cells(context, {context.shape(), height, is_transposed}, outside, cells);
  // A cell of a diagonal gap is listed for both axes, and keeps the lower height, which dams no stream.
  std::ranges::sort(cells, {}, [](const GapCell& gap) { return std::pair(gap.cell, gap.height); });
  cells.resize(std::ranges::unique(cells, {}, &GapCell::cell).begin() - cells.begin());
  return cells;
}

}  // namespace thalweg
