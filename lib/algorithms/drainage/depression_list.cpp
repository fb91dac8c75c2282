#include "algorithms/drainage/depression_list.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "algorithms/drainage/conditioning.hpp"
#include "algorithms/drainage/overflow_sums.hpp"
#include "algorithms/drainage/ponding.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Simulates uniform runoff that grows without limit, with an event for each node that fills. The area that
/// feeds a full node then feeds the pond that its overflow ends in.
class FillingSimulation {
 public:
  FillingSimulation(const GridContext& context, const SpillableVector<NestedDepression>& nodes)
      : filling_runoffs(context.make_vector<double>(nodes.size(), HUGE_VAL)),
        states_(context.make_vector<PondState>(nodes.size())),
        events_(context.make_vector<Event>()) {
    for (std::uint32_t node = 1; node < nodes.size(); ++node) {
      if (nodes[node].children[0] != 0) continue;
      states_[node].free_volume = nodes[node].volume;
      add_feeding_area(node, nodes[node].catchment_area, 0);
    }
    DisjointSets sinks(context.make_vector<std::uint32_t>(nodes.size()));
    while (!events_.empty()) {
      std::pop_heap(events_.begin(), events_.end(), std::greater{});
      const auto [runoff, node] = events_.back();
      events_.resize(events_.size() - 1);
      if (filling_runoffs[node] != HUGE_VAL) continue;  // An event that a larger area has superseded.
      filling_runoffs[node] = runoff;
      auto sink = sinks.find(nodes[node].receiver);
      if (sink == node) {  // Its sibling is full, and spills back into it.
        sink = nodes[node].parent;
        const auto [first, second] = nodes[sink].children;
        states_[sink].free_volume = nodes[sink].volume - nodes[first].volume - nodes[second].volume;
      }
      sinks.merge(node, sink);
      if (sink != 0) add_feeding_area(sink, states_[node].feeding_area, runoff);
    }
  }

  SpillableVector<double> filling_runoffs;  ///< Metres, for each node.

 private:
  struct PondState {
    double feeding_area = 0;
    double free_volume = 0;  ///< At `runoff`.
    double runoff = 0;
  };
  struct Event {
    double runoff;
    std::uint32_t node;
    auto operator<=>(const Event&) const = default;
  };

  void add_feeding_area(std::uint32_t node, double area, double runoff) {
    PondState& state = states_[node];
    state = {state.feeding_area + area, state.free_volume - state.feeding_area * (runoff - state.runoff),
             runoff};
    if (state.free_volume > 0 && state.feeding_area == 0) return;
    events_.push_back({runoff + (state.free_volume > 0 ? state.free_volume / state.feeding_area : 0), node});
    std::push_heap(events_.begin(), events_.end(), std::greater{});
  }

  SpillableVector<PondState> states_;
  SpillableVector<Event> events_;  ///< A min-heap.
};

/// Returns the pits where the flow field ends, and makes all the depressions of `conditioned` overflow.
SpillableVector<Pit> extract_closed_pits(ConditionedSurface& conditioned, const DrainageSettings& settings,
                                         const Progress& progress) {
  const Surface& surface = conditioned.descent.get_surface();
  Depressions& depressions = conditioned.depressions;
  if (settings.runoff_depth)
    close_basins(surface, depressions, *settings.runoff_depth, settings.cuts.burn_lines);
  auto pits = surface.context.make_vector<Pit>();
  for (const std::uint32_t basin : depressions.tree.kept_basins) pits.push_back(depressions.tree.pits[basin]);
  if (pits.empty()) return pits;
  depressions = {};
  depressions = find_depressions(conditioned.descent, {}, progress);
  return pits;
}

/// For each node, whether it contains one of `pits`.
std::vector<bool> flag_closed_nodes(const Depressions& depressions, const DepressionHierarchy& hierarchy,
                                    const SpillableVector<Pit>& pits) {
  std::vector<bool> is_closed(hierarchy.nodes.size());
  if (pits.empty()) return is_closed;
  const auto basins = depressions.basins.map_for_reading();
  for (const Pit& pit : pits) {
    auto node = hierarchy.basin_links[basins[depressions.basins.shape().get_index(pit.x, pit.y)]].leaf;
    for (; node != 0 && !is_closed[node]; node = hierarchy.nodes[node].parent) is_closed[node] = true;
  }
  return is_closed;
}

/// The nodes to list, by falling volume. `is_large` is whether each node is within the limits.
SpillableVector<std::uint32_t> select_listed_nodes(const GridContext& context,
                                                   const SpillableVector<NestedDepression>& nodes,
                                                   const std::vector<bool>& is_large) {
  // A node that spills at the level where its children meet is only a step in a merge of several.
  const auto is_pond = [&](std::uint32_t node) {
    return nodes[node].children[0] == 0 || nodes[nodes[node].children[0]].spill < nodes[node].spill;
  };
  const auto enclosing_ponds = context.make_vector<std::uint32_t>(nodes.size());
  const auto large_child_counts = context.make_vector<std::uint32_t>(nodes.size());
  for (auto node = static_cast<std::uint32_t>(nodes.size()); --node > 0;) {
    const auto parent = nodes[node].parent;
    enclosing_ponds[node] = is_pond(parent) ? parent : enclosing_ponds[parent];
    if (is_pond(node) && is_large[node]) ++large_child_counts[enclosing_ponds[node]];
  }
  auto listed = context.make_vector<std::uint32_t>();
  for (std::uint32_t node = 1; node < nodes.size(); ++node) {
    const auto parent = enclosing_ponds[node];
    if (is_pond(node) && is_large[node] && (parent == 0 || large_child_counts[parent] > 1))
      listed.push_back(node);
  }
  std::ranges::sort(listed, std::greater{},
                    [&](std::uint32_t node) { return std::pair(nodes[node].volume, node); });
  return listed;
}

/// ListedDepression::catchment_area for each node.
SpillableVector<double> measure_full_catchments(const GridContext& context,
                                                const SpillableVector<NestedDepression>& nodes,
                                                const std::vector<bool>& is_large,
                                                const std::vector<bool>& is_closed) {
  OverflowSums sums(context, nodes, get_catchment_areas(context, nodes));
  auto areas = context.make_vector<double>(nodes.size());
  for (auto node = static_cast<std::uint32_t>(nodes.size()); --node > 0;) {
    areas[node] = sums.get_inflow(node);
    if (nodes[node].parent == 0 && !is_closed[node]) sums.pass_on_inflow(node);
    // A child that is too small to list is part of its sibling's catchment.
    const auto [first, second] = nodes[node].children;
    if (is_large[first] != is_large[second]) sums.pass_on_inflow(is_large[first] ? second : first);
  }
  return areas;
}

/// The centre of the higher of the two cells of `pass`, or else of the one farther down the regional slope.
Vertex find_saddle(const Surface& surface, const HostView<const float>& height, const Pass& pass) {
  const int k = pass.y_sum_and_k & 7;
  const int x = (pass.x_sum - step_x[k]) / 2;
  const int y = ((pass.y_sum_and_k >> 3) - step_y[k]) / 2;
  const auto get_key = [&](int column, int row) {
    return std::pair(height[surface.context.shape().get_index(column, row)] == pass.height,
                     get_position_rank(surface.tie_break, column, row));
  };
  const int step_count = get_key(x + step_x[k], y + step_y[k]) > get_key(x, y) ? 1 : 0;
  return {x + step_count * step_x[k] + 0.5, y + step_count * step_y[k] + 0.5};
}

}  // namespace

DepressionList list_depressions(const Surface& surface, const DrainageSettings& settings,
                                const DepressionLimits& limits, const Progress& progress) {
  const GridContext& context = surface.context;
  ConditionedSurface conditioned =
      condition_surface(surface, settings, make_subrange_progress(progress, 0, 0.4));
  const auto closed_pits =
      extract_closed_pits(conditioned, settings, make_subrange_progress(progress, 0.4, 0.6));
  const Depressions& depressions = conditioned.depressions;
  const DepressionHierarchy hierarchy = measure_all_depressions(surface, depressions);
  const auto& nodes = hierarchy.nodes;
  progress(0.7);

  const auto get_depth = [&](std::size_t node) {
    return double{nodes[node].spill} - depressions.tree.pits[nodes[node].basin].height;
  };
  std::vector<bool> is_large(nodes.size());
  for (std::size_t node = 1; node < nodes.size(); ++node) {
    is_large[node] = nodes[node].volume > 0 && nodes[node].volume >= limits.min_volume &&
                     get_depth(node) >= limits.min_depth;
  }
  const auto is_closed = flag_closed_nodes(depressions, hierarchy, closed_pits);
  const auto catchment_areas = measure_full_catchments(context, nodes, is_large, is_closed);
  const auto filling_runoffs = FillingSimulation(context, nodes).filling_runoffs;
  progress(0.9);

  const auto listed = select_listed_nodes(context, nodes, is_large);
  const auto node_ids = context.make_vector<std::int32_t>(nodes.size());
  for (std::size_t i = 0; i < listed.size(); ++i) node_ids[listed[i]] = static_cast<std::int32_t>(i + 1);
  for (auto node = nodes.size(); --node > 0;) {
    if (node_ids[node] == 0) node_ids[node] = node_ids[nodes[node].parent];
  }
  const Device& device = context.device();
  DepressionList list{.labels = compute_grid<std::int32_t>(
                          context, ponding_program.kernel("label_depressions"), surface.height,
                          fill_basins(conditioned.descent.get_surface(), depressions), depressions.basins,
                          Buffer<BasinLink>(device, hierarchy.basin_links),
                          Buffer<NodeLink>(device, link_nodes(context, nodes)),
                          Buffer<std::int32_t>(device, node_ids))};
  const auto routing_height = conditioned.descent.get_surface().height.map_for_reading();
  list.depressions = context.generate_vector(listed.size(), [&](std::size_t i) {
    const auto node = listed[i];
    const NestedDepression& depression = nodes[node];
    return ListedDepression{
        .parent_id = node_ids[depression.parent],
        .area = depression.flooded_area,
        .volume = depression.volume,
        .depth = get_depth(node),
        .spill_level = depression.spill,
        .spill_point = find_saddle(surface, routing_height, depressions.tree.passes[depression.pass]),
        .catchment_area = catchment_areas[node],
        .runoff_to_fill = filling_runoffs[node],
        .is_closed = is_closed[node]};
  });
  return list;
}

Grid<std::int32_t> mask_label_holes(const Surface& surface, const Grid<std::int32_t>& labels) {
  return compute_grid<std::int32_t>(surface.context, ponding_program.kernel("mask_label_holes"),
                                    surface.cover, labels);
}

}  // namespace thalweg
