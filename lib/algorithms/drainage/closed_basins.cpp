// Fill, spill and merge (Barnes, Callaghan and Wickert 2021), with one difference: a depression that
// overflows may be an artefact, so it stores nothing and passes on the runoff of its whole catchment.
#include "algorithms/drainage/closed_basins.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/drainage/depression_hierarchy.hpp"
#include "algorithms/drainage/line_cells.hpp"
#include "algorithms/drainage/overflow_sums.hpp"

namespace thalweg {
namespace {

/// A DEM often misses the outlet of a lake or a reservoir, so it needs this many times the volume to close.
constexpr double water_body_factor = 10;
/// The part of a full depression that must be water already for it to count as a lake.
constexpr double min_water_fraction = 0.05;
/// A pond of fewer cells is a spike in the data, not a resolved landform.
constexpr double min_pond_cell_count = 9;
/// Square metres. Quarries and craters are larger than courtyards.
constexpr double max_courtyard_area = 2000;

/// The area, in square metres, from which `runoff_depth` fills the depression. It is 0 for an artefact.
double get_filling_area(const NestedDepression& depression, double cell_area, double runoff_depth) {
  const double area = depression.flooded_area;
  if (std::round(area / cell_area) < min_pond_cell_count) return 0;
  // A cone with this mean depth has sides of 56°, far steeper than soil stands, so it has walls.
  if (area < max_courtyard_area && depression.volume / area > std::sqrt(area / std::numbers::pi) / 2)
    return 0;
  const bool is_lake = depression.water_area > min_water_fraction * area;
  return depression.volume / runoff_depth / (is_lake ? water_body_factor : 1);
}

/// For each node, whether it has no parent and one of `lines` enters its pond and leaves it again.
std::vector<bool> find_crossed_ponds(const Surface& surface, const Depressions& depressions,
                                     const DepressionHierarchy& hierarchy,
                                     const std::vector<std::vector<Vertex>>& lines) {
  std::vector<bool> is_crossed(hierarchy.nodes.size());
  if (lines.empty() || hierarchy.basin_links.empty()) return is_crossed;
  const auto roots = surface.context.make_vector<std::uint32_t>(hierarchy.nodes.size());
  for (auto node = static_cast<std::uint32_t>(roots.size()); --node > 0;)
    roots[node] = hierarchy.nodes[node].parent == 0 ? node : roots[hierarchy.nodes[node].parent];
  const Shape& shape = surface.context.shape();
  const auto height = surface.height.map_for_reading();
  const auto basins = depressions.basins.map_for_reading();
  const auto find_pond = [&](LineCell cell) -> std::uint32_t {
    if (!shape.contains(cell.x, cell.y)) return 0;
    const CellIndex index = shape.get_index(cell.x, cell.y);
    const auto root = roots[hierarchy.basin_links[basins[index]].leaf];
    return height[index] < hierarchy.nodes[root].spill ? root : 0;
  };
  for (const auto& line : merge_lines(lines)) {
    const auto cells = rasterize_line(line, shape);
    for (const LineCell cell : cells) {
      const auto pond = find_pond(cell);
      if (pond != find_pond(cells.front()) && pond != find_pond(cells.back())) is_crossed[pond] = true;
    }
  }
  return is_crossed;
}

}  // namespace

ClosedBasins close_basins(const Surface& surface, Depressions& depressions, double runoff_depth,
                          const std::vector<std::vector<Vertex>>& stream_lines) {
  const GridContext& context = surface.context;
  // A depression that is no deeper than the runoff fills from the rain on its own surface.
  const DepressionHierarchy measures = measure_depressions(surface, depressions, runoff_depth);
  const auto& hierarchy = measures.nodes;
  const auto is_crossed = find_crossed_ponds(surface, depressions, measures, stream_lines);
  OverflowSums areas(context, hierarchy, get_catchment_areas(context, hierarchy));
  const auto is_filled = [&](std::uint32_t node) {
    const Pit& pit = depressions.tree.pits[hierarchy[node].basin];
    return areas.get_inflow(node) >=
           get_filling_area(hierarchy[node], context.get_spacing(pit.x, pit.y).area, runoff_depth);
  };

  ClosedBasins closed;
  auto closed_basins = context.make_vector<std::uint32_t>();
  std::vector<bool> is_unfilled(hierarchy.size());
  // From upstream to downstream, and from parents to children.
  for (auto node = static_cast<std::uint32_t>(hierarchy.size()); --node > 0;) {
    if (hierarchy[node].parent == 0) {
      is_unfilled[node] = !is_crossed[node] && !is_filled(node);
      if (!is_unfilled[node]) areas.pass_on_inflow(node);
    }
    if (!is_unfilled[node]) continue;
    const double area = areas.get_inflow(node);
    if (auto [first, second] = hierarchy[node].children; first != 0) {
      if (is_filled(second)) std::swap(first, second);
      is_unfilled[first] = !is_filled(first);
      if (!is_unfilled[first]) areas.pass_on_inflow(first);
      is_unfilled[second] = !is_filled(second);
      if (is_unfilled[second]) continue;
    }
    closed_basins.push_back(hierarchy[node].basin);
    closed.catchment_area += area;
  }
  closed.count = closed_basins.size();
  if (closed.count > 0) keep_depressions(surface, closed_basins, depressions.tree);
  return closed;
}

}  // namespace thalweg
