#include "io/raster/zero_collar.hpp"

#include <algorithm>
#include <cmath>

#include "grid/neighbours.hpp"
#include "grid/patches.hpp"

namespace thalweg {
namespace {

/// Metres. A quay or a sea wall is lower.
constexpr float min_cliff_height = 5;
/// Metres per metre. On a coarse grid, an ordinary coast rises far in one cell, but more gently than this.
constexpr double min_cliff_slope = 0.02;
/// How many times as high as the next step inland a cliff is.
constexpr float min_cliff_ratio = 3;
/// A real coast has beaches and river mouths between its cliffs.
constexpr double min_cliff_share = 0.9;
/// Once one patch shows that zero means nodata, a patch around a low corner of the terrain needs less.
constexpr double min_further_cliff_share = 0.5;

/// Counts of the faces on the boundary of a patch.
struct CollarBoundary {
  double outside_count = 0;
  double inside_count = 0;
  double cliff_count = 0;
  double sloping_count = 0;  ///< Faces behind which the ground is not level, as a roof or a wall's top is.

  [[nodiscard]] bool is_cliff(double min_share) const {
    return outside_count > 0 && inside_count > 0 && cliff_count >= min_share * inside_count;
  }
};

/// Whether the first or last cell with data in some row is `zero`, or any cell of the first or last row.
bool has_zero_at_edge(const Shape& shape, const HostView<float>& height, float zero) {
  for (int y = 0; y < shape.row_count; ++y) {
    const auto row = height.subspan(shape.get_index(0, y), shape.column_count);
    const auto has_data = [](float value) { return !std::isnan(value); };
    const auto first = std::ranges::find_if(row, has_data);
    if (first == row.end()) continue;
    if (*first == zero || *std::find_if(row.rbegin(), row.rend(), has_data) == zero) return true;
    if ((y == 0 || y == shape.row_count - 1) && std::ranges::contains(row, zero)) return true;
  }
  return false;
}

void measure_collar_boundary(const GridContext& context, const HostView<float>& height, const PatchRun& run,
                             CollarBoundary& boundary) {
  const Shape& shape = context.shape();
  for (int x = run.first; x < run.last; ++x) {
    const CellIndex cell = shape.get_index(x, run.y);
    for (int k = 0; k < 8; k += 2) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      const float step = std::abs(height[neighbour] - height[cell]);
      if (std::isnan(step)) ++boundary.outside_count;
      if (!(step > 0)) continue;
      const float behind = height[get_neighbour_index(shape, neighbour, k)];
      if (std::isnan(behind) || behind == height[cell]) continue;
      const float inland_step = std::abs(behind - height[neighbour]);
      ++boundary.inside_count;
      if (inland_step > 0) ++boundary.sloping_count;
      if (step >= std::max(min_cliff_height, min_cliff_ratio * inland_step) &&
          step >= min_cliff_slope * context.get_distance(x, run.y, step_x[k], step_y[k])) {
        ++boundary.cliff_count;
      }
    }
  }
}

/// Whether the cells that are not `zero` are mostly one large piece, as terrain is. A model of heights above
/// ground has its buildings and trees apart, on ground at zero.
bool is_terrain_contiguous(const GridContext& context, const HostView<float>& height, float zero) {
  const auto runs =
      find_patches(context, height, [zero](auto value) { return std::islessgreater(value, zero); });
  const auto cell_counts = context.make_vector<std::int64_t>(runs.size());
  std::int64_t total_count = 0;
  std::int64_t max_count = 0;
  for (const PatchRun& run : runs) {
    total_count += run.last - run.first;
    max_count = std::max(max_count, cell_counts[run.patch] += run.last - run.first);
  }
  return 3 * max_count >= total_count && 10 * max_count >= context.shape().cell_count();
}

}  // namespace

std::int64_t remove_zero_collar(const GridContext& context, const HostView<float>& height, float zero) {
  const Shape& shape = context.shape();
  if (!has_zero_at_edge(shape, height, zero)) return 0;
  auto runs = find_patches(context, height, [zero](auto value) { return value == zero; });
  auto collar = context.make_vector<PatchRun>();
  double inside_count = 0;
  double sloping_count = 0;
  double certain_count = 0;
  for_each_patch(runs, [&](const PatchRuns& patch) {
    CollarBoundary boundary;
    for (const PatchRun& run : patch) measure_collar_boundary(context, height, run, boundary);
    if (!boundary.is_cliff(min_further_cliff_share)) return;
    inside_count += boundary.inside_count;
    sloping_count += boundary.sloping_count;
    if (boundary.is_cliff(min_cliff_share)) certain_count += boundary.inside_count;
    for (const PatchRun& run : patch) collar.push_back(run);
  });
  if (collar.empty() || certain_count < 0.25 * inside_count || sloping_count < 0.1 * inside_count ||
      !is_terrain_contiguous(context, height, zero))
    return 0;
  std::int64_t cell_count = 0;
  for (const PatchRun& run : collar) {
    std::ranges::fill(get_run_cells(shape, height, run), NAN);
    cell_count += run.last - run.first;
  }
  return cell_count;
}

}  // namespace thalweg
