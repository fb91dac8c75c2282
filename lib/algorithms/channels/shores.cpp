#include "algorithms/channels/shores.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "algorithms/channels/drainage_targets.h"
#include "grid/neighbours.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

bool has_inland_water(const WaterBodies& water) {
  return std::ranges::any_of(water.bodies, [](const WaterBody& body) { return body.kind != WaterKind::sea; });
}

/// Sets the cells of each lake and river in `grid` to `id_factor` times its id.
void fill_inland_water(const Network& network, const Grid<float>& grid, float id_factor) {
  const WaterBodies& water = network.water;
  if (!has_inland_water(water)) return;
  const auto cells = grid.map_for_update();
  parallel_for_each(std::ssize(water.runs), [&](std::size_t i) {
    const auto [y, first, last, body] = water.runs[i];
    if (water.bodies[body].kind != WaterKind::sea)
      std::ranges::fill(cells.subspan(grid.shape().get_index(first, y), last - first),
                        id_factor * static_cast<float>(body + 1));
  });
}

}  // namespace

void clear_inland_water(const Network& network, const Grid<float>& grid) {
  fill_inland_water(network, grid, 0);
}

SpillableVector<ShoreCell> find_shores(const FlowField& field, const Network& network,
                                       const Grid<std::int32_t>& targets) {
  const GridContext& context = field.context;
  const auto water_ids = has_inland_water(network.water) ? context.make_grid(0.0F) : Grid<float>();
  fill_inland_water(network, water_ids, 1);
  const auto items = collect_items<ShoreItem>(context, landscape_kernel("list_shore_cells"), field.flow,
                                              field.receivers, water_ids, targets);
  // A drainage target holds twice an index, in 31 bits.
  if (network.cells.size() + items.size() >= (1 << 30) - 1)
    throw Error("the channels and shores cover more than 2^30 cells", "clip the DEM");
  auto shores = context.generate_vector(items.size(), [&](std::size_t i) {
    const auto [x, y, direction] = items[i];
    return ShoreCell{context.shape().get_index(x, y), direction, network.water.find_id(x, y)};
  });
  tbb::parallel_sort(shores.begin(), shores.end(),
                     [](const ShoreCell& a, const ShoreCell& b) { return a.cell < b.cell; });
  return shores;
}

void resolve_channel_targets(const Network& network, const Grid<std::int32_t>& targets,
                             const SpillableVector<ShoreCell>& shores) {
  if (shores.empty()) return;
  const auto channel_cell_count = static_cast<std::int32_t>(network.cells.size());
  const auto get_receiver = [&](std::size_t j) {
    return shores[j].direction < 0
               ? shores[j].cell
               : get_neighbour_index(targets.shape(), shores[j].cell, shores[j].direction);
  };
  gather_cells(network.context, landscape_program, targets, shores.size(), get_receiver,
               [&](std::size_t j, std::int32_t target) {
                 ShoreCell& shore = shores[j];
                 if (shore.direction < 0 || target <= 0) return;
                 const auto index = target / 2 - 1;
                 const bool is_receiver_on_network =
                     index < channel_cell_count && network.cells[index].cell == get_receiver(j);
                 shore.channel_target =
                     target | (is_receiver_on_network
                                   ? network.cells[index].left_bank >> get_opposite(shore.direction) & 1
                                   : 0);
               });

  // A receiver's target may be another shore cell. Such chains follow the flow, so they have no cycles.
  std::vector<std::size_t> chain;
  for (std::size_t start = 0; start < shores.size(); ++start) {
    auto j = start;
    for (; shores[j].channel_target / 2 > channel_cell_count;
         j = shores[j].channel_target / 2 - channel_cell_count - 1)
      chain.push_back(j);
    for (; !chain.empty(); chain.pop_back()) shores[chain.back()].channel_target = shores[j].channel_target;
  }
}

SpillableVector<float> get_shore_levels(const Drainage& drainage, const SpillableVector<ShoreCell>& shores) {
  const GridContext& context = drainage.field.context;
  auto levels = context.make_vector<float>(shores.size());
  if (shores.empty()) return levels;
  gather_cells(
      context, landscape_program, drainage.level, shores.size(),
      [&](std::size_t j) { return shores[j].cell; },
      [&](std::size_t j, float level) {
        levels[j] = level;
        if (shores[j].water_body_id == 0) return;
        // The DEM may hold the bed. A river, or a lake that is filled to its outlet, stands above its body's
        // level.
        const WaterBody& body = drainage.water.bodies[shores[j].water_body_id - 1];
        levels[j] = body.kind == WaterKind::sea ? body.level : std::max(level, body.level);
      });
  return levels;
}

}  // namespace thalweg
