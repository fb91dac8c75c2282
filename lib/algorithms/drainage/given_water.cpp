#include "algorithms/drainage/given_water.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/drainage/height_sample.hpp"
#include "algorithms/drainage/shores.hpp"

namespace thalweg {
namespace {

/// A river is long, and falls. A polygon may overlap the banks, so a mostly level body is a lake unless a
/// part of it lies well below that level.
bool is_river(const HeightSample& sample, const HeightSample& rim, const Shore& shore) {
  constexpr double min_elongation = 7;    // That of a strip five times as long as wide.
  constexpr float max_lake_drop = 0.25F;  // Metres.
  if (shore.get_elongation() < min_elongation) return false;
  // A lake's bed may be in the DEM, but its shore is level.
  const auto get_spread = [](const HeightSample& cells) {
    return cells.get_quantile(0.75) - cells.get_quantile(0.25);
  };
  if (get_spread(rim) < 0.25F * get_spread(sample)) return false;
  const float median = sample.get_quantile(0.5);
  const float drop = median - sample.get_quantile(0.02);
  if (median - sample.get_quantile(0.1) <= max_lake_range && drop <= max_lake_drop &&
      sample.get_quantile(0.6) - median <= max_lake_range) {
    return false;
  }
  return sample.get_deviation(median) > 1.5 * sample.local_noise ||
         drop > max_lake_drop + 3 * sample.local_noise;
}

}  // namespace

WaterBodies classify_given_water(const Surface& surface, const HostView<std::uint8_t>& mask) {
  const GridContext& context = surface.context;
  LevelRegions regions(surface);
  const auto cover = surface.cover.map_for_reading();
  auto patches = find_patches(context, [&](CellIndex cell) {
    return mask[cell] != 0 && !std::isnan(regions.height[cell]) && !is_water_cover(cover[cell]);
  });
  WaterBodies water{context.make_vector<WaterBody>(), context.make_vector<PatchRun>()};
  auto contacts = context.make_vector<Contact>();
  for_each_patch(patches, [&](const PatchRuns& runs) {
    const auto index = static_cast<std::uint32_t>(regions.regions.size());
    LevelRegion& region = regions.add_region(runs);
    const HeightSample sample = sample_heights(regions, runs);
    region.level = sample.get_quantile(0.5);
    region.noise = static_cast<float>(sample.local_noise);
    const Shore shore = measure_shore(regions, index, contacts);
    const HeightSample rim = sample_rim(regions, index);
    const float shore_level = rim.get_quantile(0.05);
    // Where the DEM has the bed and not the surface, the water stands as high as its shore.
    const bool is_flattened =
        region.level - sample.get_quantile(0.25) <= std::max(max_lake_range, region.noise);
    if (!is_flattened && shore_level > region.level) region.level = shore_level;
    if (shore.is_crossing_strip() || is_river(sample, rim, shore)) {
      water.bodies.push_back({.kind = WaterKind::river, .level = sample.get_quantile(0.02)});
    } else {
      water.bodies.push_back({.kind = is_open_sea(regions, index, shore) ? WaterKind::sea : WaterKind::lake,
                              .level = region.level});
    }
  });
  water.runs = std::move(regions.runs);
  return water;
}

WaterBodies find_submerged_ground(const Surface& surface, float level) {
  const GridContext& context = surface.context;
  const Shape& shape = context.shape();
  const auto height = surface.height.map_for_reading();
  const auto cover = surface.cover.map_for_reading();
  auto patches = find_patches(
      context, [&](CellIndex cell) { return height[cell] <= level && !is_water_cover(cover[cell]); });
  const auto touches_outside = [&](const PatchRun& run) {
    return std::ranges::any_of(std::array{-1, 0, 1}, [&](int offset) {
      const PatchRun border{run.y + offset, run.first - 1, run.last + 1, 0};
      return std::ranges::any_of(get_run_cells(shape, height, border), [](float z) { return std::isnan(z); });
    });
  };
  WaterBodies water{context.make_vector<WaterBody>(), context.make_vector<PatchRun>()};
  for_each_patch(patches, [&](const PatchRuns& runs) {
    if (std::ranges::none_of(runs, touches_outside)) return;
    for (const PatchRun& run : runs)
      water.runs.push_back({run.y, run.first, run.last, static_cast<std::uint32_t>(water.bodies.size())});
    water.bodies.push_back({.kind = WaterKind::sea, .level = level});
  });
  return water;
}

}  // namespace thalweg
