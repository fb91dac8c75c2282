#include "algorithms/drainage/noisy_water.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>

#include "algorithms/drainage/height_sample.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

/// Fewer cells cannot show that a trend is absent.
constexpr std::size_t min_noisy_cell_count = 100;
/// How far the heights' standard deviation may exceed that of the noise between nearby cells.
constexpr double max_deviation_ratio = 1.5;
/// The tolerance of the water's heights, in standard deviations.
constexpr float noise_tolerance = 3.5F;

/// Metres. Lidar's noise on water is below 0.15 m. That of radar and stereo grows with the cell size.
double get_max_noise(const Spacing& spacing) { return std::clamp(0.1 * std::sqrt(spacing.area), 0.15, 3.0); }

/// Whether the heights of the region at `index` are correlated over a distance, as those of a flood plain are
/// and those of noise are not.
bool has_correlated_relief(const LevelRegions& regions, std::uint32_t index) {
  constexpr double max_correlation = 0.2;
  const Shape& shape = regions.context.shape();
  const LevelRegion region = regions.regions[index];
  double product_sum = 0;
  double square_sum = 0;
  for (auto i = region.first_run; i < region.last_run; ++i) {
    const PatchRun run = regions.runs[i];
    const auto heights = get_run_cells(shape, regions.height, run);
    for (const PatchRun lagged : {PatchRun{run.y, run.first + TREND_FAR_LAG,
                                           std::min(run.last + TREND_FAR_LAG, shape.column_count), 0},
                                  PatchRun{run.y + TREND_FAR_LAG, run.first, run.last, 0}}) {
      if (!shape.contains(lagged.first, lagged.y)) continue;
      const auto other_heights = get_run_cells(shape, regions.height, lagged);
      const auto other_labels = get_run_cells(shape, regions.labels, lagged);
      for (std::size_t j = 0; j < other_labels.size(); ++j) {
        if (other_labels[j] != index + 1) continue;
        const double offset = heights[j] - region.level;
        const double other_offset = other_heights[j] - region.level;
        product_sum += 2 * offset * other_offset;
        square_sum += offset * offset + other_offset * other_offset;
      }
    }
  }
  return product_sum >= max_correlation * square_sum;
}

/// A cell at the median height of a patch.
struct NoiseSeed {
  std::size_t cell_count = 0;  ///< 0 if the patch is too rough for water.
  int x = 0, y = 0;
  float level = 0, noise = 0;
};

NoiseSeed find_noise_seed(const LevelRegions& regions, const PatchRuns& runs) {
  const HeightSample sample = sample_heights(regions, runs);
  const float level = sample.get_quantile(0.5);
  const double noise = sample.get_deviation(level);
  if (noise > max_deviation_ratio * sample.local_noise ||
      noise > get_max_noise(regions.context.get_spacing(runs.front().first, runs.front().y))) {
    return {};
  }
  for (const PatchRun& run : runs) {
    for (int x = run.first; x < run.last; ++x) {
      if (regions.height[regions.context.shape().get_index(x, run.y)] == level)
        return {sample.heights.size(), x, run.y, level, static_cast<float>(noise)};
    }
  }
  return {};
}

}  // namespace

SpillableVector<PatchRun> find_trendless_patches(const Surface& surface) {
  const GridContext& context = surface.context;
  const auto is_trendless = compute_padded_grid<std::uint8_t>(
      0, context, landscape_kernel("mark_trendless_cells", TREND_FAR_LAG), surface.height);
  const auto spans = collect_items<RowSpan>(context, landscape_kernel("list_trendless_spans"), is_trendless);
  auto runs = context.generate_vector(spans.size(), [&](std::size_t i) {
    return PatchRun{spans[i].y, spans[i].first, spans[i].last, 0};
  });
  tbb::parallel_sort(runs.begin(), runs.end(), [](const PatchRun& a, const PatchRun& b) {
    return std::pair(a.y, a.first) < std::pair(b.y, b.first);
  });
  label_runs(context, runs);
  const auto cell_counts = context.make_vector<std::size_t>(runs.size());
  for (const PatchRun& run : runs) cell_counts[run.patch] += run.last - run.first;
  runs.erase_if([&](const PatchRun& run) { return cell_counts[run.patch] < min_noisy_cell_count; });
  return runs;
}

void add_noisy_regions(LevelRegions& regions, const SpillableVector<PatchRun>& patches) {
  auto offsets = regions.context.make_vector<std::ptrdiff_t>(1);
  for_each_patch(patches, [&](const PatchRuns& runs) { offsets.push_back(runs.end() - patches.begin()); });
  auto seeds = regions.context.generate_vector(offsets.size() - 1, [&](std::size_t i) {
    return find_noise_seed(regions, {patches.begin() + offsets[i], patches.begin() + offsets[i + 1]});
  });
  seeds.erase_if([](const NoiseSeed& seed) { return seed.cell_count == 0; });
  // Where several patches lie on one lake, the largest measures it, whatever the DEM's orientation.
  std::ranges::sort(seeds, std::greater(), [](const NoiseSeed& seed) {
    return std::tuple(seed.cell_count, seed.level, seed.noise);
  });
  const std::size_t first_index = regions.regions.size();
  for (const NoiseSeed& seed : seeds) {
    if (regions.labels[regions.context.shape().get_index(seed.x, seed.y)] == 0)
      regions.grow_region(seed.x, seed.y, seed.level, noise_tolerance * seed.noise).noise = seed.noise;
  }
  const auto has_relief =
      regions.context.generate_vector(regions.regions.size() - first_index, [&](std::size_t i) {
        return has_correlated_relief(regions, static_cast<std::uint32_t>(first_index + i));
      });
  for (std::size_t i = 0; i < has_relief.size(); ++i)
    regions.regions[first_index + i].has_relief = has_relief[i];
}

void add_hole_regions(LevelRegions& regions, const SpillableVector<PatchRun>& holes) {
  const Shape& shape = regions.context.shape();
  for_each_patch(holes, [&](const PatchRuns& runs) {
    const auto is_labelled = [&](const PatchRun& run) {
      return std::ranges::any_of(get_run_cells(shape, regions.labels, run), std::identity());
    };
    if (std::ranges::any_of(runs, is_labelled)) return;
    LevelRegion& region = regions.add_region(runs);
    const HeightSample rim = sample_rim(regions, static_cast<std::uint32_t>(regions.regions.size() - 1));
    // The trees and banks of a shore add to its height, so the lowest part of the rim has the water's level.
    region.level = rim.get_quantile(0.05);
    region.noise = 0.5F * (rim.get_quantile(0.9) - region.level);
  });
}

}  // namespace thalweg
