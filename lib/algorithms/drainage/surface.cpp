#include "algorithms/drainage/surface.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algorithms/drainage/given_water.hpp"
#include "algorithms/drainage/holes.hpp"
#include "algorithms/drainage/water_detection.hpp"
#include "algorithms/drainage/water_marking.hpp"
#include "algorithms/landscape_program.hpp"
#include "grid/patches.hpp"

namespace thalweg {
namespace {

/// Finds the regional slope from the covariance of height with x and with y.
TieBreakOrder find_tie_break_order(const std::vector<RowSurvey>& rows) {
  double cell_count = 0;
  double sum_z = 0;
  for (const auto& row : rows) {
    cell_count += row.cell_count;
    sum_z += row.sum_z;
  }
  const double mean = sum_z / std::max(cell_count, 1.0);
  double rise_x = 0;
  double rise_y = 0;
  double y = -0.5 * static_cast<double>(rows.size() - 1);
  for (const auto& row : rows) {
    rise_x += row.sum_xz - mean * row.sum_x;
    rise_y += y++ * (row.sum_z - mean * row.cell_count);
  }
  const int down_x = rise_x > 0 ? -1 : 1;
  const int down_y = rise_y > 0 ? -1 : 1;
  return std::abs(rise_x) > std::abs(rise_y) ? TieBreakOrder{down_x, 0, 0, down_y}
                                             : TieBreakOrder{0, down_y, down_x, 0};
}

/// Square metres of the land below `level` that is connected to the outside.
double measure_low_land(const Surface& surface, float level) {
  double area = 0;
  for (const PatchRun& run : find_submerged_ground(surface, level).runs) {
    for (int x = run.first; x < run.last; ++x) area += surface.context.get_spacing(x, run.y).area;
  }
  return area;
}

/// Makes lakes of the seas that stand far above the lowest ground, such as a pond that the edge cuts in
/// hills.
WaterBodies demote_perched_seas(WaterBodies water, float min_height) {
  constexpr float max_height_above_ground = 20;  // Metres: more than the depth of a polder.
  constexpr float max_tide = 5;                  // Metres. A sea at 0 m may have any depression beside it.
  for (WaterBody& body : water.bodies) {
    if (body.kind == WaterKind::sea && std::abs(body.level) > max_tide &&
        body.level > min_height + max_height_above_ground)
      body.kind = WaterKind::lake;
  }
  return water;
}

void find_water(Surface& surface, const WaterSettings& settings, float min_height, bool has_holes) {
  if (settings.sea_level && min_height <= *settings.sea_level)
    mark_water(surface, find_submerged_ground(surface, *settings.sea_level));
  // A given sea level leaves no flat at that level to detect, and overrules the default of 0 m.
  const float flat_sea_level = settings.sea_level ? NAN : 0;
  const auto add_water = [&](WaterBodies found) {
    mark_water(surface, demote_perched_seas(std::move(found), min_height));
  };
  if (!settings.mask.empty()) add_water(classify_given_water(surface, settings.mask));
  if (!settings.should_detect) return;
  if (settings.mask.empty()) {
    add_water(detect_flat_water(surface, flat_sea_level));
    add_water(detect_unflattened_water(surface, flat_sea_level, has_holes));
  } else if (min_height <= flat_sea_level) {
    WaterBodies seas = detect_flat_water(surface, flat_sea_level);
    seas.runs.erase_if([&](const PatchRun& run) {
      return seas.bodies[run.patch].kind != WaterKind::sea || seas.bodies[run.patch].level != flat_sea_level;
    });
    mark_water(surface, seas);
  }
  // Metres. The noise of a coast reaches less far below the sea.
  constexpr float max_sea_bed_height = -1;
  if (!settings.sea_level && min_height <= max_sea_bed_height)
    surface.low_land_area = measure_low_land(surface, max_sea_bed_height);
}

}  // namespace

Surface prepare_surface(const Terrain& terrain, HoleTreatment holes, const WaterSettings& water) {
  const GridContext& context = terrain.context;
  const auto rows = reduce_rows<RowSurvey>(context, landscape_kernel("survey_rows"), terrain.height);
  Surface surface{context, terrain.height, context.make_grid<std::uint8_t>(COVER_LAND),
                  find_tie_break_order(rows)};
  const auto has_nodata = [&](const RowSurvey& row) { return row.cell_count < context.shape().column_count; };
  if (holes != HoleTreatment::sink && std::ranges::any_of(rows, has_nodata)) close_holes(surface, holes);
  find_water(surface, water, std::ranges::min(rows, {}, &RowSurvey::min_z).min_z,
             std::ranges::any_of(rows, has_nodata));
  return surface;
}

Surface invert_surface(const Surface& surface) {
  Surface inverted_surface = surface;
  inverted_surface.height = compute_padded_grid(std::numeric_limits<float>::quiet_NaN(), surface.context,
                                                landscape_kernel("invert_heights"), surface.height);
  return inverted_surface;
}

}  // namespace thalweg
