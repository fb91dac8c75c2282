#include "algorithms/drainage/spill_tree.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/drainage/flow.h"
#include "algorithms/drainage/spanning_forest.hpp"
#include "grid/neighbours.hpp"
#include "grid/patches.hpp"

namespace thalweg {
namespace {

int get_pass_direction(const Pass& pass) { return pass.y_sum_and_k & 7; }

/// The pass's cell in basin `from`.
CellIndex get_pass_cell(const Shape& shape, const Pass& pass) {
  const int k = get_pass_direction(pass);
  return shape.get_index((pass.x_sum - step_x[k]) / 2, ((pass.y_sum_and_k >> 3) - step_y[k]) / 2);
}

std::int64_t encode_outlet(CellIndex cell, int direction) { return cell * 16 + direction; }

/// Sets the outlets by removing the forest's leaves one by one, then sets the levels from its roots outward.
/// Each node stores the exclusive-or of its remaining passes and neighbours, which for a leaf is its only
/// one, so no adjacency lists are needed.
void orient_forest(const GridContext& context, const SpillableVector<Pass>& forest,
                   const std::vector<bool>& is_root, SpillTree& tree) {
  struct Node {
    std::uint32_t degree = 0;
    std::uint32_t pass = 0;
    std::uint32_t neighbour = 0;
  };
  const auto nodes = context.make_vector<Node>(tree.lakes.size());
  for (std::uint32_t i = 0; i < forest.size(); ++i) {
    prefetch_basins(forest, i, nodes);
    const Pass& pass = forest[i];
    for (const auto end : {pass.from, pass.to}) {
      Node& node = nodes[end];
      node = {node.degree + 1, node.pass ^ i, node.neighbour ^ pass.from ^ pass.to ^ end};
    }
  }
  struct Spill {
    std::uint32_t basin;
    std::uint32_t parent_basin;
    std::uint32_t pass;
    float height = 0;
  };
  auto leaves_first = context.make_vector<Spill>();
  leaves_first.reserve(forest.size());
  for (std::uint32_t leaf = 0; leaf < nodes.size(); ++leaf) {
    for (auto basin = leaf; nodes[basin].degree == 1 && !is_root[basin]; basin = nodes[basin].neighbour) {
      Node& node = nodes[basin];
      Node& parent = nodes[node.neighbour];
      leaves_first.push_back({basin, node.neighbour, node.pass});
      node.degree = 0;
      parent = {parent.degree - 1, parent.pass ^ node.pass, parent.neighbour ^ basin};
    }
  }
  const std::size_t first_outlet = tree.outlets.size();
  tree.outlets.resize_for_overwrite(first_outlet + leaves_first.size());
  parallel_for_each(std::ssize(leaves_first), [&, shape = context.shape()](std::size_t i) {
    const Pass& pass = forest[leaves_first[i].pass];
    const CellIndex cell = get_pass_cell(shape, pass);
    const int k = get_pass_direction(pass);
    leaves_first[i].height = pass.height;
    tree.outlets[first_outlet + i] =
        pass.from == leaves_first[i].basin
            ? encode_outlet(cell, k)
            : encode_outlet(get_neighbour_index(shape, cell, k), get_opposite(k));
  });
  for (auto i = leaves_first.size(); i-- > 0;) {
    const Spill spill = leaves_first[i];
    tree.lakes[spill.basin].level = std::max(spill.height, tree.lakes[spill.parent_basin].level);
  }
}

}  // namespace

void apply_edge_penalties(const GridContext& context, const TieBreakOrder& tie_break, std::size_t basin_count,
                          SpillableVector<Pass>& passes) {
  sort_passes(passes, tie_break);
  DisjointSets components(context.make_vector<std::uint32_t>(basin_count));
  passes.erase_if([&](const Pass& pass) {
    const bool closes_cycle = components.find(pass.from) == components.find(pass.to);
    components.merge(pass.from, pass.to);
    return closes_cycle;
  });
  for (Pass& pass : passes) pass.lower_height = std::min(pass.lower_height, pass.height);
}

SpillTree build_spill_tree(const GridContext& context, const TieBreakOrder& tie_break,
                           SpillableVector<Pit> pits, SpillableVector<Pass> passes,
                           SpillableVector<std::uint32_t> kept_basins, const KeepPredicate& should_keep) {
  const Shape& shape = context.shape();
  sort_passes(passes, tie_break);
  SpillTree tree{context.make_vector(pits.size(), Lake{-HUGE_VALF, 0}), context.make_vector<std::int64_t>(),
                 context.make_vector<Depression>()};
  tree.outlets.reserve(pits.size());
  tree.depressions.reserve(pits.size());

  // Kruskal's algorithm, which is equivalent to water rising everywhere at once. The representative of each
  // set is its lowest pit, or a root: the outside or a kept pit.
  DisjointSets depression_sets(context.make_vector<std::uint32_t>(pits.size()));
  DisjointSets flat_sets(context.make_vector<std::uint32_t>(pits.size()));
  std::vector<bool> is_root(pits.size());
  is_root[0] = true;
  for (const std::uint32_t basin : kept_basins) is_root[basin] = true;
  std::size_t forest_size = 0;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    prefetch_basins(passes, i, depression_sets, pits);
    const Pass pass = passes[i];
    auto lower = depression_sets.find(pass.from);
    auto upper = depression_sets.find(pass.to);
    if (lower == upper) continue;
    for (const auto basin : {lower, upper}) {
      if (is_root[basin] || !should_keep || !should_keep(pits[basin].height, pass.height)) continue;
      is_root[basin] = true;
      kept_basins.push_back(basin);
    }
    if (is_root[lower] && is_root[upper]) continue;
    if (is_root[upper] || (!is_root[lower] && is_deeper_pit(pits[upper], pits[lower], tie_break)))
      std::swap(lower, upper);
    depression_sets.merge(upper, lower);
    // Two pits at the height of their pass lie on one closed flat, which becomes a single basin.
    if (pass.from != 0 && pass.to != 0 && pits[pass.from].height == pass.height &&
        pits[pass.to].height == pass.height) {
      const auto first = flat_sets.find(pass.from);
      const auto second = flat_sets.find(pass.to);
      const bool is_first_deeper = is_deeper_pit(pits[first], pits[second], tie_break);
      flat_sets.merge(is_first_deeper ? second : first, is_first_deeper ? first : second);
    } else {
      passes[forest_size++] = pass;
    }
    if (pass.height > pits[upper].height)
      tree.depressions.push_back({pits[upper], pass.height, upper, lower});
  }

  passes.resize(forest_size);
  for (Pass& pass : passes) {
    pass.from = flat_sets.find(pass.from);
    pass.to = flat_sets.find(pass.to);
  }
  for (std::uint32_t& basin : kept_basins) {
    tree.outlets.push_back(encode_outlet(shape.get_index(pits[basin].x, pits[basin].y), SINK));
    basin = flat_sets.find(basin);
    is_root[basin] = true;
  }
  orient_forest(context, passes, is_root, tree);
  for (std::uint32_t basin = 0; basin < pits.size(); ++basin) {
    tree.lakes[basin] = {tree.lakes[flat_sets.find(basin)].level, flat_sets.find(basin)};
  }
  tree.pits = std::move(pits);
  tree.passes = passes;  // A copy frees the capacity of the passes that were dropped.
  tree.kept_basins = std::move(kept_basins);
  return tree;
}

}  // namespace thalweg
