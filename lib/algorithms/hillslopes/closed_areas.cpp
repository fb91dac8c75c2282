#include "algorithms/hillslopes/closed_areas.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "algorithms/drainage/flow.h"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// The lowest pass from a closed basin to another, or to open ground, which has the id 0.
struct ClosedBasinPass {
  float level = 0;
  std::int32_t basin = 0;
  std::int32_t other_basin = 0;
  CellIndex outer_cell = 0;

  [[nodiscard]] auto get_key() const { return std::tuple(level, basin, other_basin, outer_cell); }
};

struct ClosedBasinMap {
  SpillableVector<std::int32_t> ids;  ///< Indexed like a grid.
  SpillableVector<double> areas;      ///< Square metres for each id.
};

/// Gives each sink an id, and spreads it upstream against the main outflows.
ClosedBasinMap map_closed_basins(const GridContext& context, const HostView<const std::uint8_t>& directions,
                                 const Progress& progress) {
  const Shape& shape = context.shape();
  ClosedBasinMap basins{context.make_vector<std::int32_t>(shape.padded_cell_count()),
                        context.make_vector<double>(1)};
  auto stack = context.make_vector<CellIndex>();
  for (int y = 0; y < shape.row_count; ++y) {
    for (CellIndex sink = shape.get_index(0, y); sink < shape.get_index(shape.column_count, y); ++sink) {
      if (directions[sink] != SINK) continue;
      const auto id = static_cast<std::int32_t>(basins.areas.size());
      double area = 0;
      for (stack.push_back(sink); !stack.empty();) {
        const CellIndex cell = stack.back();
        stack.resize_for_overwrite(stack.size() - 1);
        basins.ids[cell] = id;
        area += context.get_spacing(shape.get_x(cell), shape.get_y(cell)).area;
        for (int k = 0; k < 8; ++k) {
          const CellIndex neighbour = get_neighbour_index(shape, cell, k);
          if (directions[neighbour] == get_opposite(k)) stack.push_back(neighbour);
        }
      }
      basins.areas.push_back(area);
    }
    progress(0.5 * y / shape.row_count);
  }
  return basins;
}

/// Returns the lowest pass of each pair of adjacent basins, from the lowest up.
std::vector<ClosedBasinPass> list_closed_basin_passes(const Drainage& drainage, const ClosedBasinMap& basins,
                                                      const Progress& progress) {
  const Shape& shape = drainage.level.shape();
  const auto levels = drainage.level.map_for_reading();
  std::map<std::pair<std::int32_t, std::int32_t>, ClosedBasinPass> lowest;
  for (int y = 0; y < shape.row_count; ++y) {
    for (CellIndex cell = shape.get_index(0, y); cell < shape.get_index(shape.column_count, y); ++cell) {
      const std::int32_t id = basins.ids[cell];
      for (int k = 0; k < 8 && id != 0; ++k) {
        const CellIndex neighbour = get_neighbour_index(shape, cell, k);
        if (basins.ids[neighbour] >= id) continue;
        // std::fmax ignores the NaN outside the data.
        const ClosedBasinPass pass{std::fmax(levels[cell], levels[neighbour]), id, basins.ids[neighbour],
                                   neighbour};
        ClosedBasinPass& entry = lowest.try_emplace({id, pass.other_basin}, pass).first->second;
        if (pass.level < entry.level) entry = pass;
      }
    }
    progress(0.5 + 0.5 * y / shape.row_count);
  }
  std::vector<ClosedBasinPass> passes;
  passes.reserve(lowest.size());
  for (const auto& entry : lowest) passes.push_back(entry.second);
  std::ranges::sort(passes, {}, &ClosedBasinPass::get_key);
  return passes;
}

}  // namespace

SpillableVector<ClosedBasinOverflow> find_closed_basin_overflows(const Drainage& drainage,
                                                                 const Accumulation& accumulation,
                                                                 const Progress& progress) {
  if (drainage.kept_depression_count == 0) return {};
  const GridContext& context = drainage.field.context;
  const ClosedBasinMap basins =
      map_closed_basins(context, accumulation.main_outflow.map_for_reading(), progress);

  // Kruskal's algorithm: basins merge over their passes until each group overflows to open ground.
  constexpr CellIndex undecided = 0;
  std::vector<std::int32_t> parents(basins.areas.size());
  std::ranges::iota(parents, 0);
  std::vector<CellIndex> destinations(parents.size(), undecided);
  const auto find_root = [&](std::int32_t id) {
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
  };
  for (const ClosedBasinPass& pass : list_closed_basin_passes(drainage, basins, progress)) {
    const std::int32_t root = find_root(pass.basin);
    const std::int32_t other_root = find_root(pass.other_basin);
    if (pass.other_basin == 0) {
      if (destinations[root] == undecided) destinations[root] = pass.outer_cell;
    } else if (destinations[root] == undecided) {
      parents[root] = other_root;
    } else if (destinations[other_root] == undecided) {
      parents[other_root] = root;
    }
  }
  auto overflows = context.make_vector<ClosedBasinOverflow>();
  for (std::int32_t id = 1; id < std::ssize(parents); ++id)
    overflows.push_back({basins.areas[id], destinations[find_root(id)]});
  return overflows;
}

std::vector<double> measure_closed_areas(const SpillableVector<ClosedBasinOverflow>& overflows,
                                         const Accumulation& accumulation, const Watersheds& watersheds) {
  std::vector<double> areas(watersheds.points.size() + 1);
  if (overflows.empty()) return areas;
  const auto directions = accumulation.main_outflow.map_for_reading();
  const auto labels = watersheds.labels.map_for_reading();
  // Labels follow streamlines, so beside a pass they may still be those of the closed basin.
  const auto find_label_below = [&](CellIndex cell) {
    constexpr int max_step_count = 64;
    for (int step = 0; step < max_step_count && directions[cell] < FLAT && labels[cell] <= 0; ++step)
      cell = get_neighbour_index(watersheds.labels.shape(), cell, directions[cell]);
    return directions[cell] == OUTSIDE ? 0 : std::max(labels[cell], 0);
  };
  for (const auto& [area, cell] : overflows) areas[cell == 0 ? 0 : find_label_below(cell)] += area;
  watersheds.merge_downstream(
      [&](std::int32_t downstream, std::int32_t label) { areas[downstream] += areas[label]; });
  return areas;
}

}  // namespace thalweg
