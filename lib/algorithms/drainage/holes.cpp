#include "algorithms/drainage/holes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/drainage/gaps.hpp"
#include "grid/patches.hpp"

namespace thalweg {
namespace {

struct NodataRuns {
  SpillableVector<PatchRun> holes;
  SpillableVector<PatchRun> outside;  ///< The patches that touch the raster's edge.
};

NodataRuns find_nodata(const GridContext& context, const HostView<const float>& height) {
  const Shape& shape = context.shape();
  auto runs = find_patches(context, height, [](float value) { return std::isnan(value); });
  std::vector<bool> is_outside(runs.size());
  for (const auto& run : runs) {
    if (run.y == 0 || run.y == shape.row_count - 1 || run.first == 0 || run.last == shape.column_count) {
      is_outside[run.patch] = true;
    }
  }
  auto outside = context.make_vector<PatchRun>();
  for (const auto& run : runs) {
    if (is_outside[run.patch]) outside.push_back(run);
  }
  runs.erase_if([&](const PatchRun& run) { return is_outside[run.patch]; });
  return {std::move(runs), std::move(outside)};
}

/// Replaces the heights of `surface` with a copy that can be modified.
void copy_heights(Surface& surface) {
  const Grid<float> original = std::exchange(surface.height, surface.context.make_grid<float>());
  surface.height.copy_from(original);
}

/// Returns whether there was a gap to bridge.
bool bridge_gaps(Surface& surface, const SpillableVector<PatchRun>& outside) {
  const auto gaps = find_gaps(surface.context, surface.height.map_for_reading(), outside);
  if (gaps.empty()) return false;
  copy_heights(surface);
  const auto height = surface.height.map_for_update();
  const auto cover = surface.cover.map_for_update();
  for (const GapCell& gap : gaps) {
    height[gap.cell] = gap.height;
    cover[gap.cell] = COVER_HOLE;
  }
  return true;
}

/// Sets each hole to the lowest height on its boundary.
void level_holes(const GridContext& context, const SpillableVector<PatchRun>& holes,
                 const HostView<const float>& original, const HostView<float>& height) {
  const Shape& shape = context.shape();
  const auto boundary_minima =
      context.make_vector<float>(std::ranges::max(holes, {}, &PatchRun::patch).patch + 1, HUGE_VALF);
  for (const auto& [y, first, last, patch] : holes) {
    for (int row = y - 1; row <= y + 1; ++row) {
      for (int x = first - 1; x <= last; ++x)
        boundary_minima[patch] = std::fmin(boundary_minima[patch], original[shape.get_index(x, row)]);
    }
  }
  for (const auto& [y, first, last, patch] : holes)
    std::ranges::fill(height.subspan(shape.get_index(first, y), last - first), boundary_minima[patch]);
}

/// Interpolates each hole along the row and along the column, with more weight on the shorter span. The
/// result is exact on a plane.
void interpolate_holes(const GridContext& context, const SpillableVector<PatchRun>& holes,
                       const HostView<const float>& original, const HostView<float>& height) {
  const Shape& shape = context.shape();
  // For each column, the rows with data just above and just below the current hole.
  std::vector<int> above(shape.column_count);
  std::vector<int> below(shape.column_count);
  for (const auto& [y, first, last, patch] : holes) {
    const auto get_height = [&](int column, int row) -> double {
      return original[shape.get_index(column, row)];
    };
    for (int x = first; x < last; ++x) {
      if (below[x] <= y) {
        above[x] = y - 1;
        below[x] = y + 1;
        while (std::isnan(get_height(x, below[x]))) ++below[x];
      }
      const double row_span = last - first + 1;
      const double column_span = below[x] - above[x];
      const double in_row =
          std::lerp(get_height(first - 1, y), get_height(last, y), (x - first + 1) / row_span);
      const double in_column =
          std::lerp(get_height(x, above[x]), get_height(x, below[x]), (y - above[x]) / column_span);
      height[shape.get_index(x, y)] =
          static_cast<float>(std::lerp(in_row, in_column, row_span / (row_span + column_span)));
    }
  }
}

}  // namespace

void close_holes(Surface& surface, HoleTreatment treatment) {
  const Shape& shape = surface.context.shape();
  auto nodata = find_nodata(surface.context, surface.height.map_for_reading());
  // Bridged gaps can enclose more nodata, as where two of them cross.
  if (treatment == HoleTreatment::bridged && bridge_gaps(surface, nodata.outside))
    nodata = find_nodata(surface.context, surface.height.map_for_reading());
  const auto& holes = nodata.holes;
  if (holes.empty()) return;
  const Grid<float> raw = surface.height;
  const auto original = raw.map_for_reading();
  copy_heights(surface);
  const auto height = surface.height.map_for_update();
  (treatment == HoleTreatment::lake ? level_holes : interpolate_holes)(surface.context, holes, original,
                                                                       height);
  const auto cover = surface.cover.map_for_update();
  for (const auto& [y, first, last, patch] : holes)
    std::ranges::fill(cover.subspan(shape.get_index(first, y), last - first), COVER_HOLE);
}

}  // namespace thalweg
