#include "algorithms/drainage/level_regions.hpp"

#include <cmath>

#include "grid/neighbours.hpp"

namespace thalweg {

LevelRegions::LevelRegions(const Surface& surface)
    : context(surface.context),
      height(surface.height.map_for_reading()),
      labels(context.generate_vector(context.shape().padded_cell_count(),
                                     [](std::size_t /*cell*/) { return std::uint32_t{0}; })),
      regions(context.make_vector<LevelRegion>()),
      runs(context.make_vector<PatchRun>()) {}

void LevelRegions::prefetch_cell(int x, int y) const {
  if (!context.shape().contains(x, y)) return;
  height.prefetch(context.shape().get_index(x, y));
  labels.prefetch(context.shape().get_index(x, y));
}

LevelRegion& LevelRegions::grow_region(int x, int y, float level, float tolerance) {
  constexpr int prefetch_row_count = 6;
  const Shape& shape = context.shape();
  const auto index = static_cast<std::uint32_t>(regions.size());
  LevelRegion region{.level = level, .first_run = runs.size()};
  // The padding is NaN, so it is never a member.
  const auto is_at_level = [=](float value) { return std::abs(value - level) <= tolerance; };
  const auto is_outlier = [&](CellIndex cell, float difference) {
    region.has_fringe |= difference <= flat_tolerance;
    if (!(difference <= 4 * tolerance)) return false;
    int count = 0;
    for (int k = 0; k < 8; ++k) count += is_at_level(height[get_neighbour_index(shape, cell, k)]) ? 1 : 0;
    return count >= 5;
  };
  // Adds the runs of a row that include any of the columns [first, last).
  const auto add_runs = [&](int row, int first, int last) {
    const CellIndex origin = shape.get_index(0, row);
    const float* const row_heights = &height.subspan(origin - 1, shape.column_count + 2)[1];
    std::uint32_t* const row_labels = &labels.subspan(origin - 1, shape.column_count + 2)[1];
    const auto is_member = [&](int column) {
      return row_labels[column] == 0 && (is_at_level(row_heights[column]) ||
                                         is_outlier(origin + column, std::abs(row_heights[column] - level)));
    };
    for (int column = first; column < last; ++column) {
      if (!is_member(column)) continue;
      PatchRun run{row, column, column + 1, index};
      while (is_member(run.first - 1)) --run.first;
      while (is_member(run.last)) ++run.last;
      std::fill(row_labels + run.first, row_labels + run.last, index + 1);
      region.cell_count += run.last - run.first;
      runs.push_back(run);
      column = run.last;
    }
  };
  add_runs(y, x, x + 1);
  // Breadth first, with `runs` as the queue.
  for (auto i = region.first_run; i < runs.size(); ++i) {
    const PatchRun run = runs[i];
    // A terrace is a narrow band, so most of its runs lie in a row that is not yet in the cache.
    for (const int row : {run.y - prefetch_row_count, run.y + prefetch_row_count})
      prefetch_cell(run.first, row);
    for (const int row : {run.y - 1, run.y + 1}) add_runs(row, run.first - 1, run.last + 1);
  }
  region.last_run = runs.size();
  regions.push_back(region);
  return regions.back();
}

LevelRegion& LevelRegions::add_region(const PatchRuns& patch) {
  const auto index = static_cast<std::uint32_t>(regions.size());
  LevelRegion region{.first_run = runs.size(), .last_run = runs.size() + patch.size()};
  for (const PatchRun& run : patch) {
    std::ranges::fill(get_run_cells(context.shape(), labels, run), index + 1);
    region.cell_count += run.last - run.first;
    runs.push_back({run.y, run.first, run.last, index});
  }
  regions.push_back(region);
  return regions.back();
}

void add_flats(LevelRegions& regions, const std::vector<LevelSurvey>& rows) {
  const Shape& shape = regions.context.shape();
  const auto is_flat = [&](CellIndex cell) {
    const float level = regions.height[cell];
    for (int k = 0; k < 8; ++k) {
      if (std::islessgreater(regions.height[get_neighbour_index(shape, cell, k)], level)) return false;
    }
    return !std::isnan(level);
  };
  for (int y = 0; y < shape.row_count; ++y) {
    for (int x = rows[y].first_flat_column; x < rows[y].last_flat_column; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      if (regions.labels[cell] == 0 && is_flat(cell)) regions.grow_region(x, y, regions.height[cell], 0);
    }
  }
  if (std::ranges::none_of(regions.regions, &LevelRegion::has_fringe)) return;

  // Grow the flats again with a tolerance. The largest go first, whatever the DEM's orientation.
  struct Seed {
    std::int64_t cell_count;
    float level;
    int x, y;
  };
  auto seeds = regions.context.generate_vector(regions.regions.size(), [&](std::size_t i) {
    const LevelRegion& flat = regions.regions[i];
    return Seed{flat.cell_count, flat.level, regions.runs[flat.first_run].first,
                regions.runs[flat.first_run].y};
  });
  std::ranges::sort(seeds, std::greater(),
                    [](const Seed& seed) { return std::pair(seed.cell_count, seed.level); });
  for (const PatchRun& run : regions.runs) std::ranges::fill(get_run_cells(shape, regions.labels, run), 0);
  regions.regions.resize(0);
  regions.runs.resize(0);
  for (const Seed& seed : seeds) {
    if (regions.labels[shape.get_index(seed.x, seed.y)] == 0)
      regions.grow_region(seed.x, seed.y, seed.level, flat_tolerance);
  }
}

}  // namespace thalweg
