#pragma once

#include <cstdint>

#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Metres. Resampling, datum shifts and seams leave differences up to this in flattened water.
inline constexpr float flat_tolerance = 0.005F;

/// An eight-connected region of one height, which may be a water surface.
struct LevelRegion {
  float level = 0;          ///< Metres.
  float noise = 0;          ///< The standard deviation of the heights in metres. 0 for an exact flat.
  bool has_relief = false;  ///< Its noise turned out to be landforms, so it is land.
  bool has_fringe = false;  ///< Some neighbour differs from the level by `flat_tolerance` or less.
  std::int64_t cell_count = 0;
  std::size_t first_run = 0;  ///< The region's runs are [first_run, last_run) of LevelRegions::runs.
  std::size_t last_run = 0;
};

/// The level regions of a surface, on the host. A region's label is its index plus 1.
struct LevelRegions {
  explicit LevelRegions(const Surface& surface);

  /// Adds the region of unlabelled cells around (x, y) whose heights are within `tolerance` of `level`.
  /// Isolated outliers are included.
  LevelRegion& grow_region(int x, int y, float level, float tolerance);
  /// Adds a region of unlabelled cells. The caller sets its level.
  LevelRegion& add_region(const PatchRuns& patch);

  /// Calls `visit(x, y)` for each cell of `region`.
  template <class Visit>
  void for_each_cell(const LevelRegion& region, const Visit& visit) const {
    for (auto i = region.first_run; i < region.last_run; ++i) {
      const PatchRun run = runs[i];
      for (int x = run.first; x < run.last; ++x) visit(x, run.y);
    }
  }

  /// Like for_each_cell(), but skips the cells whose eight neighbours are all in their run or the adjacent
  /// runs.
  template <class Visit>
  void for_each_border_cell(std::uint32_t index, const Visit& visit) const {
    constexpr std::size_t prefetch_run_count = 12;
    const LevelRegion region = regions[index];
    for (auto i = region.first_run; i < region.last_run; ++i) {
      const PatchRun ahead = runs[std::min(i + prefetch_run_count, runs.size() - 1)];
      prefetch_cell(ahead.first, ahead.y);
      const PatchRun run = runs[i];
      const auto get_labels = [&](int y) {
        return get_run_cells(context.shape(), labels, {y, run.first, run.last, 0});
      };
      const auto [above, below] = std::pair(get_labels(run.y - 1), get_labels(run.y + 1));
      const auto is_enclosed = [&](std::size_t j) { return above[j] == index + 1 && below[j] == index + 1; };
      for (std::size_t j = 0; j < above.size(); ++j) {
        if (j == 0 || j + 1 == above.size() || !is_enclosed(j - 1) || !is_enclosed(j) || !is_enclosed(j + 1))
          visit(run.first + static_cast<int>(j), run.y);
      }
    }
  }

  /// Prefetches the height and the label of a cell, which may lie outside the grid.
  void prefetch_cell(int x, int y) const;

  GridContext context;
  HostView<const float> height;
  SpillableVector<std::uint32_t> labels;  ///< Indexed like a grid. 0 outside the regions.
  SpillableVector<LevelRegion> regions;
  SpillableVector<PatchRun> runs;  ///< Grouped by region. `patch` is the index in `regions`.
};

/// Adds each flat that has a cell with no higher or lower neighbour, with the cells around it that are within
/// `flat_tolerance`. `rows` has the range of those cells in each row. `regions` must be empty.
void add_flats(LevelRegions& regions, const std::vector<LevelSurvey>& rows);

}  // namespace thalweg
