#include "algorithms/channels/head_selection.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "algorithms/drainage/flow.h"
#include "algorithms/landscape_program.hpp"
#include "grid/cell_set.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// The score of a weight of 1 over one smoothing length. Scores are integers, so sums do not depend on order.
constexpr std::int32_t unit_score = 1024;
/// A pit or a scarp is strong but short evidence, and does not reach this cost.
constexpr std::int32_t head_cost = 3 * unit_score;
/// Scores saturate here and then never decrease, so a fan or a floodplain does not remove the channels above
/// it.
constexpr std::int32_t max_score = 25 * unit_score;
/// Smoothing spreads an abrupt head uphill, and a conical hollow is concave far above its apex. So a head
/// needs `onset_fraction` of the greatest evidence in the next `onset_length` smoothing lengths.
constexpr float onset_fraction = 0.5F;
constexpr double onset_length = 12;

/// A cell on the flow path from a candidate.
struct PathNode {
  std::int32_t next = -1;  ///< The index of the node downstream, or -1 at an outlet.
  /// The score of the cell's own step, to which accumulate_scores() adds that of the best subtree upstream.
  std::int32_t score = 0;
  /// The sum of the inflows' positive scores; without any, the greatest of their scores and -head_cost.
  std::int32_t inflow_score = -head_cost;
  float evidence = 0;
  std::uint8_t pending_inflow_count = 0;
  bool is_selected = false;
};

/// Returns the indices of `nodes`, each after all those upstream of it.
SpillableVector<std::int32_t> sort_downstream(const GridContext& context, const HostView<PathNode>& nodes) {
  for (const PathNode& node : nodes) {
    if (node.next >= 0) ++nodes[node.next].pending_inflow_count;
  }
  auto order = context.make_vector<std::int32_t>();
  order.reserve(nodes.size());
  for (std::int32_t start = 0; start < std::ssize(nodes); ++start) {
    if (nodes[start].pending_inflow_count > 0) continue;
    // A node past `start` is left to the outer loop, which keeps memory access close to storage order.
    for (auto i = start;;) {
      order.push_back(i);
      i = nodes[i].next;
      if (i < 0 || --nodes[i].pending_inflow_count > 0 || i > start) break;
    }
  }
  return order;
}

void accumulate_scores(const HostView<PathNode>& nodes, const HostView<std::int32_t>& order) {
  for (const auto i : order) {
    PathNode& node = nodes[i];
    node.score =
        node.inflow_score >= max_score ? max_score : std::min(node.score + node.inflow_score, max_score);
    if (node.next < 0) continue;
    std::int32_t& inflow_score = nodes[node.next].inflow_score;
    inflow_score =
        node.score > 0 && inflow_score > 0 ? inflow_score + node.score : std::max(inflow_score, node.score);
  }
}

/// Whether `node` is in the best network. The node downstream must have been decided.
bool is_in_best_network(const HostView<PathNode>& nodes, const PathNode& node) {
  if (node.next < 0) return node.score > 0;
  const PathNode& next = nodes[node.next];
  return next.is_selected && (node.score > 0 || (node.score > -head_cost && node.score == next.inflow_score));
}

/// Returns the first node from `head` downstream that has `onset_fraction` of the evidence in each of the
/// next `step_count` nodes, as far as water.
std::int32_t find_onset(const HostView<PathNode>& nodes, std::int32_t head, int step_count) {
  auto ahead = nodes[head].next;
  for (int distance = 1; distance <= step_count && ahead >= 0 && !std::isnan(nodes[ahead].evidence);
       ++distance) {
    if (nodes[head].evidence < onset_fraction * nodes[ahead].evidence) {
      ahead = head = nodes[head].next;
      distance = 0;
    }
    ahead = nodes[ahead].next;
  }
  return head;
}

}  // namespace

SpillableVector<CellIndex> select_heads(const GridContext& context, const Grid<std::uint8_t>& directions,
                                        const SpillableVector<CellIndex>& candidates,
                                        const Grid<float>& weights, const Grid<float>& evidence,
                                        double smoothing) {
  const Shape& shape = context.shape();
  const auto host_directions = directions.map_for_reading();
  CellSet path_cells(context);
  parallel_for_each(std::ssize(candidates), [&](std::int64_t i) {
    for (CellIndex cell = candidates[i];
         host_directions[cell] < SEA && path_cells.try_insert(cell) && host_directions[cell] < FLAT;)
      cell = get_neighbour_index(shape, cell, host_directions[cell]);
  });
  const auto cells = path_cells.assign_indices(context);
  const auto get_cell = [&](std::size_t i) { return cells[i]; };

  const auto nodes = context.make_vector<PathNode>(cells.size());
  gather_cells(context, landscape_program, evidence, cells.size(), get_cell,
               [&](std::size_t i, float value) { nodes[i].evidence = value; });
  gather_cells(context, landscape_program, weights, cells.size(), get_cell, [&](std::size_t i, float weight) {
    const CellIndex cell = cells[i];
    const int k = host_directions[cell];
    if (k >= FLAT) return;
    const CellIndex next_cell = get_neighbour_index(shape, cell, k);
    if (path_cells.contains(next_cell)) nodes[i].next = path_cells.get_index(next_cell);
    const double length = context.get_distance(shape.get_x(cell), shape.get_y(cell), step_x[k], step_y[k]);
    nodes[i].score = static_cast<std::int32_t>(unit_score * length / smoothing * weight);
  });

  const auto order = sort_downstream(context, nodes);
  accumulate_scores(nodes, order);
  const auto onset_step_count =
      static_cast<int>(std::lround(onset_length * smoothing / std::sqrt(context.get_central_spacing().area)));
  auto heads = context.make_vector<CellIndex>();
  for (const auto i : order | std::views::reverse) {
    PathNode& node = nodes[i];
    node.is_selected = is_in_best_network(nodes, node);
    if (node.is_selected && node.inflow_score == -head_cost)
      heads.push_back(cells[find_onset(nodes, i, onset_step_count)]);
  }
  return heads;
}

}  // namespace thalweg
