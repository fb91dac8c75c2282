#include "algorithms/channels/inundation.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/screening_program.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

/// Seconds for water to travel the main stream of a catchment of `area` square metres. That stream is about
/// twice as long as the root of the area, and flows at about 1 m/s in flood.
double estimate_flood_duration(double area) { return 2 * std::sqrt(area); }

}  // namespace

SpillableVector<float> find_flood_stages(const Network& network, const SpillableVector<RatingCurve>& curves,
                                         const DesignFlood& flood) {
  auto stages = network.context.make_vector<float>(curves.size());
  for (std::int64_t i = 0; i < std::ssize(stages); ++i) {
    const Reach& reach = network.reaches[i];
    const double area = curves[i].catchment_area;
    // Without any area, as in a hole, there is no flood.
    if (area == 0) continue;
    const double discharge = flood.discharge * std::pow(area / flood.reference_area, flood.exponent);
    if (!is_lake_reach(network, reach)) {
      stages[i] = static_cast<float>(curves[i].find_stage(discharge));
    } else if (reach.basin != i) {
      stages[i] = stages[reach.basin];
    } else if (reach.downstream >= 0) {
      const double lake_area = network.water.bodies[network.cells[reach.first].water_body_id - 1].area;
      const double storage_depth = discharge * estimate_flood_duration(area) / lake_area;
      stages[i] = std::min(stages[reach.downstream], static_cast<float>(storage_depth));
    }
  }
  return stages;
}

Grid<float> compute_inundation(const GridContext& context, const Grid<float>& hand, double stage) {
  return compute_grid<float>(context, screening_program.kernel("inundate_to_stage"), hand,
                             static_cast<float>(stage));
}

Grid<float> compute_inundation(const GridContext& context, const Grid<float>& hand,
                               const Grid<std::int32_t>& basins, const SpillableVector<float>& stages) {
  return compute_grid<float>(
      context, screening_program.kernel("inundate_basins"), hand, basins,
      make_lookup_table<float>(context, stages.size(), [&](std::size_t i) { return stages[i]; }));
}

void add_fill_depths(const Grid<float>& depths, const Surface& surface, const Drainage& drainage,
                     const Overfill& overfill) {
  const Shape& shape = depths.shape();
  const auto cells = depths.map_for_update();
  const auto heights = surface.height.map_for_reading();
  const auto cover = surface.cover.map_for_reading();
  const auto levels = drainage.level.map_for_reading();
  parallel_for_each(shape.row_count, [&](int y) {
    for (CellIndex cell = shape.get_index(0, y); cell < shape.get_index(shape.column_count, y); ++cell) {
      // HAND is already measured to the ground where there is overfill.
      if (cells[cell] > 0 && cover[cell] == COVER_LAND && levels[cell] > heights[cell])
        cells[cell] += levels[cell] - heights[cell] - overfill.find_depth(cell);
    }
  });
}

}  // namespace thalweg
