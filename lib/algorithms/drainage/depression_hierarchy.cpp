#include "algorithms/drainage/depression_hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

/// Replays the merges of a spill tree, and makes a node of each set of basins that is deep enough.
class HierarchyBuilder {
 public:
  HierarchyBuilder(const Surface& surface, const SpillTree& tree, double min_depth)
      : hierarchy(surface.context.make_vector<NestedDepression>(1, {.spill = HUGE_VALF})),
        links(surface.context.make_vector<BasinLink>(tree.pits.size(), {0, -HUGE_VALF})),
        tie_break_(surface.tie_break),
        pits_(tree.pits),
        min_depth_(min_depth),
        sets_(surface.context.make_vector<std::uint32_t>(pits_.size())),
        groups_(surface.context.make_vector<std::uint32_t>(pits_.size())),
        states_(surface.context.make_vector<SetState>(pits_.size())) {
    states_[0].is_root = true;
    for (const std::uint32_t basin : tree.kept_basins) states_[basin].is_root = true;
    for (std::uint32_t i = 0; i < tree.passes.size(); ++i) {
      prefetch_basins(tree.passes, i, sets_, states_, pits_, groups_, links);
      merge_sets(tree.passes[i], i);
    }
    for (std::uint32_t basin = 0; basin < links.size(); ++basin)
      links[basin] = links[groups_.find(tree.lakes[basin].merged_basin)];
  }

  SpillableVector<NestedDepression> hierarchy;
  SpillableVector<BasinLink> links;

 private:
  /// A set gets its node when it spills. Until then, `children` holds the nodes that merged to form it.
  struct SetState {
    std::array<std::uint32_t, 2> children{};
    bool is_root = false;

    /// Whether all its basins have their links.
    [[nodiscard]] bool is_linked() const { return is_root || children[0] != 0; }
  };

  void merge_sets(const Pass& pass, std::uint32_t pass_index) {
    std::array ends{pass.from, pass.to};
    auto lower = sets_.find(ends[0]);
    auto upper = sets_.find(ends[1]);
    if (states_[upper].is_root ||
        (!states_[lower].is_root && is_deeper_pit(pits_[upper], pits_[lower], tie_break_))) {
      std::swap(lower, upper);
      std::swap(ends[0], ends[1]);
    }
    sets_.merge(upper, lower);
    if (double{pass.height} - pits_[upper].height > min_depth_) {
      const auto upper_node = add_node(upper, pass_index, pass.height);
      if (!states_[lower].is_root) {
        const auto lower_node = add_node(lower, pass_index, pass.height);
        hierarchy[lower_node].receiver = get_leaf(ends[1]);
        states_[lower].children = {lower_node, upper_node};
      }
      hierarchy[upper_node].receiver = get_leaf(ends[0]);
    } else if (states_[lower].is_linked()) {
      links[upper] = {get_leaf(ends[0]), pass.height};
    } else {
      groups_.merge(upper, lower);
    }
  }

  std::uint32_t add_node(std::uint32_t set, std::uint32_t pass_index, float spill) {
    const auto node = static_cast<std::uint32_t>(hierarchy.size());
    hierarchy.push_back(
        {.children = states_[set].children, .basin = set, .pass = pass_index, .spill = spill});
    if (!states_[set].is_linked()) {
      links[set].leaf = node;
    } else {
      for (const auto child : states_[set].children) hierarchy[child].parent = node;
    }
    return node;
  }

  std::uint32_t get_leaf(std::uint32_t basin) { return links[groups_.find(basin)].leaf; }

  TieBreakOrder tie_break_;
  const SpillableVector<Pit>& pits_;
  double min_depth_;
  DisjointSets sets_;    ///< Basins whose water has merged, represented by a root or by the deepest pit.
  DisjointSets groups_;  ///< Basins that share a link.
  SpillableVector<SetState> states_;
};

/// The finest units of area with which a cell's volume, at a depth of `max_depth` metres, is below 2^30.
float choose_area_scale(const GridContext& context, double max_depth) {
  const double depth_bound = std::bit_ceil(static_cast<unsigned>(std::clamp(max_depth + 1, 64.0, 16384.0)));
  return static_cast<float>(0x1p30 / depth_bound / context.get_max_cell_area());
}

std::vector<NodeSums> sum_tile_depressions(const GridContext& tile, float area_scale,
                                           const Grid<float>& height, const Grid<std::uint8_t>& cover,
                                           const Buffer<Lake>& lakes, const Grid<std::uint32_t>& basins,
                                           const Buffer<BasinLink>& links, const Buffer<NodeLink>& nodes,
                                           const Buffer<Spacing>& spacings) {
  const Shape& shape = tile.shape();
  return collect_on_device<NodeSums>(
             tile.device(),
             std::min<std::size_t>(2 * nodes.size(), shape.interior_cell_count() / 8) +
                 shape.interior_cell_count() / 512,
             [&](const auto&... list) {
               load_kernel(tile, landscape_kernel("sum_depressions"))(
                   make_block_launch(tile, NODE_BLOCK_SIZE), shape, spacings, area_scale, height, cover,
                   lakes, basins, links, nodes, list...);
             })
      .read();
}

}  // namespace

SpillableVector<NodeLink> link_nodes(const GridContext& context,
                                     const SpillableVector<NestedDepression>& hierarchy) {
  auto nodes = context.make_vector<NodeLink>(hierarchy.size(), {HUGE_VALF, 0, 0});
  const auto depths = context.make_vector<std::uint32_t>(hierarchy.size());
  for (auto node = hierarchy.size(); --node > 0;) {
    const auto parent = hierarchy[node].parent;
    const auto middle = nodes[parent].ancestor;
    const auto top = nodes[middle].ancestor;
    depths[node] = depths[parent] + 1;
    nodes[node] = {hierarchy[node].spill, parent,
                   depths[parent] - depths[middle] == depths[middle] - depths[top] ? top : parent};
  }
  return nodes;
}

DepressionHierarchy measure_depressions(const Surface& surface, const Depressions& depressions,
                                        double min_depth) {
  const GridContext& context = surface.context;
  double max_depth = 0;
  for (const Depression& depression : depressions.tree.depressions)
    max_depth = std::max(max_depth, double{depression.spill} - depression.pit.height);
  if (max_depth <= min_depth) return {context.make_vector<NestedDepression>(1), {}};
  HierarchyBuilder builder(surface, depressions.tree, min_depth);
  auto hierarchy = std::move(builder.hierarchy);
  const float area_scale = choose_area_scale(context, max_depth);
  const auto totals = context.make_vector<NodeSums>(hierarchy.size());
  run_on_all_tiles<sum_tile_depressions>(
      context, 1,
      [&](const std::vector<NodeSums>& tile_sums) {
        for (const NodeSums& sums : tile_sums) {
          NodeSums& total = totals[sums.node];
          total.catchment_area += sums.catchment_area;
          total.flooded_area += sums.flooded_area;
          total.volume += sums.volume;
          total.water_area += sums.water_area;
        }
      },
      area_scale, surface.height, surface.cover, Buffer<Lake>(context.device(), depressions.tree.lakes),
      depressions.basins, Buffer<BasinLink>(context.device(), builder.links),
      Buffer<NodeLink>(context.device(), link_nodes(context, hierarchy)), context.spacings());

  const auto to_metres = [&](std::int64_t units) { return static_cast<double>(units) / area_scale; };
  for (std::size_t node = 1; node < hierarchy.size(); ++node) {
    NestedDepression& depression = hierarchy[node];
    depression.catchment_area = to_metres(totals[node].catchment_area);
    depression.flooded_area = to_metres(totals[node].flooded_area);
    depression.water_area = to_metres(totals[node].water_area);
    depression.volume = to_metres(totals[node].volume);
    if (depression.children[0] == 0) continue;
    for (const auto index : depression.children) {
      const NestedDepression& child = hierarchy[index];
      depression.catchment_area += child.catchment_area;
      depression.flooded_area += child.flooded_area;
      depression.water_area += child.water_area;
      depression.volume += child.volume + child.flooded_area * (double{depression.spill} - child.spill);
    }
  }
  return {std::move(hierarchy), std::move(builder.links), area_scale};
}

}  // namespace thalweg
