#include "algorithms/drainage/water_routing.hpp"

#include <algorithm>
#include <ranges>

#include "algorithms/drainage/water_paths.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

std::array<int, 8> order_neighbours(const TieBreakOrder& tie_break) {
  std::array order{0, 1, 2, 3, 4, 5, 6, 7};
  std::ranges::sort(order, {}, [&](int k) {
    return std::pair(k % 2, -get_position_rank(tie_break, step_x[k], step_y[k]));
  });
  return order;
}

/// The runs of the lakes and rivers, body by body, with adjacent runs of a row merged.
SpillableVector<PatchRun> list_inland_runs(const Surface& surface) {
  auto runs = surface.context.make_vector<PatchRun>();
  for (const PatchRun run : surface.water.runs) {
    if (surface.water.bodies[run.patch].kind == WaterKind::sea) continue;
    if (!runs.empty() && runs.back().patch == run.patch && runs.back().y == run.y &&
        runs.back().last == run.first) {
      runs.back().last = run.last;
    } else {
      runs.push_back(run);
    }
  }
  std::sort(runs.begin(), runs.end(), [](const PatchRun& a, const PatchRun& b) {
    return std::tie(a.patch, a.y, a.first) < std::tie(b.patch, b.y, b.first);
  });
  return runs;
}

}  // namespace

void route_across_water(const Surface& surface, const Grid<float>& filled,
                        const Grid<std::uint8_t>& directions) {
  const auto runs = list_inland_runs(surface);
  if (runs.empty()) return;
  auto bodies = surface.context.make_vector<BodyRuns>();
  for (auto first = runs.begin(); first != runs.end(); first = bodies.back().end()) {
    bodies.push_back({first, std::find_if(first, runs.end(), [patch = first->patch](const PatchRun& run) {
                        return run.patch != patch;
                      })});
  }

  const WaterRoutingGrids grids{surface.context, surface.tie_break, order_neighbours(surface.tie_break),
                                directions.map_for_update(), filled.map_for_update()};
  const auto exits = choose_water_exits(grids, bodies);
  WaterPathBuilder builder(grids);
  for (std::size_t i = 0; i < bodies.size(); ++i)
    builder.link_body(bodies[i], surface.water.bodies[bodies[i].front().patch].kind, exits[i]);
}

}  // namespace thalweg
