// Water is distributed over the hierarchy, with no reference to cells. Only the level of a partly filled pond
// needs them, and only those that lie between its children's spill level and an upper bound.
#include "algorithms/drainage/ponding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "algorithms/drainage/overflow_sums.hpp"
#include "algorithms/drainage/ponding.h"

namespace thalweg {
namespace {

using NestedDepressions = SpillableVector<NestedDepression>;

/// The water in a node whose children are full, and whose parent's are not both full.
struct Pond {
  std::uint32_t node = 0;
  double volume = 0;
};

struct PondSet {
  SpillableVector<Pond> ponds;                ///< After a placeholder at index 0.
  SpillableVector<std::uint32_t> node_ponds;  ///< For each node, the pond that covers its pits, or 0.
  double outflow_volume = 0;
};

std::vector<NodeSums> sum_tile_runoff(const GridContext& tile, float scale, int has_pattern,
                                      const Grid<float>& pattern, const Grid<float>& height,
                                      const Grid<std::uint8_t>& cover, const Grid<std::uint32_t>& basins,
                                      const Buffer<BasinLink>& links, const Buffer<Spacing>& spacings) {
  const std::size_t cell_count = tile.shape().interior_cell_count();
  const Kernel sum_runoff = load_kernel(tile, ponding_program.kernel("sum_runoff"));
  return collect_on_device<NodeSums>(
             tile.device(), std::min(3 * links.size(), cell_count / 8) + cell_count / 512,
             [&](const auto&... list) {
               sum_runoff(make_block_launch(tile, NODE_BLOCK_SIZE), tile.shape(), spacings, scale,
                          has_pattern, pattern, height, cover, basins, links, list...);
             })
      .read();
}

/// Cubic metres that run directly into each leaf. Entry 0 has those that leave without meeting one.
SpillableVector<double> sum_leaf_runoff(const Surface& surface, const Depressions& depressions,
                                        const DepressionHierarchy& hierarchy, const Runoff& runoff) {
  const GridContext& context = surface.context;
  const bool has_pattern = runoff.pattern.size() > 0;
  const float max_factor = has_pattern
                               ? std::ranges::max(reduce_rows<float>(
                                     context, ponding_program.kernel("find_max_runoff"), runoff.pattern))
                               : 1;
  // Integers make the sums independent of the order of cells. Each cell adds at most 2^30.
  const auto scale = static_cast<float>(0x1p30 / context.get_max_cell_area() / std::max(max_factor, 1e-9F));
  const auto totals = context.make_vector<std::int64_t>(hierarchy.nodes.size());
  run_on_all_tiles<sum_tile_runoff>(
      context, 1,
      [&](const std::vector<NodeSums>& tile_sums) {
        for (const NodeSums& sums : tile_sums) totals[sums.node - 1] += sums.volume;
      },
      scale, int{has_pattern}, has_pattern ? runoff.pattern : surface.height, surface.height, surface.cover,
      depressions.basins, Buffer<BasinLink>(context.device(), hierarchy.basin_links), context.spacings());
  return context.generate_vector(totals.size(), [&](std::size_t node) {
    return static_cast<double>(totals[node]) / scale * runoff.scale;
  });
}

/// `inflows` is the result of sum_leaf_runoff().
PondSet distribute_runoff(const GridContext& context, const NestedDepressions& nodes,
                          SpillableVector<double> inflows) {
  PondSet result{context.make_vector<Pond>(1), context.make_vector<std::uint32_t>(nodes.size()), inflows[0]};
  for (std::size_t node = 1; node < nodes.size(); ++node) {
    if (nodes[node].parent != 0) inflows[nodes[node].parent] += inflows[node];
  }
  OverflowSums sums(context, nodes, std::move(inflows));
  const auto add_pond = [&](std::uint32_t node, double volume) {
    result.node_ponds[node] = static_cast<std::uint32_t>(result.ponds.size());
    result.ponds.push_back({node, volume});
  };
  const auto spill_if_full = [&](std::uint32_t node) {
    const double excess = sums.get_inflow(node) - nodes[node].volume;
    if (excess < 0) return false;
    add_pond(node, nodes[node].volume);
    sums.add_overflow(node, excess);
    if (nodes[node].receiver == 0) result.outflow_volume += excess;
    return true;
  };

  // From upstream to downstream, and from parents to children.
  for (auto node = static_cast<std::uint32_t>(nodes.size()); --node > 0;) {
    const auto parent = nodes[node].parent;
    if (result.node_ponds[parent] != 0) result.node_ponds[node] = result.node_ponds[parent];
    if (result.node_ponds[node] != 0 || (parent == 0 && spill_if_full(node))) continue;
    const double inflow = std::max(sums.get_inflow(node), 0.0);
    const auto [first, second] = nodes[node].children;
    if (first == 0 || inflow >= nodes[first].volume + nodes[second].volume) {
      add_pond(node, std::min(inflow, nodes[node].volume));
    } else if (!spill_if_full(second)) {
      spill_if_full(first);
    }
  }
  return result;
}

/// The part of a node that its children cover when they are full.
struct PondCore {
  float level = -HUGE_VALF;
  double area = 0;
  double volume = 0;
};

PondCore get_pond_core(const NestedDepressions& nodes, std::uint32_t node) {
  const auto [first, second] = nodes[node].children;
  if (first == 0) return {};
  return {nodes[first].spill, nodes[first].flooded_area + nodes[second].flooded_area,
          nodes[first].volume + nodes[second].volume};
}

/// The range is empty for a pond that is full or dry.
ShoreRange get_shore_range(const NestedDepressions& nodes, const Pond& pond, std::uint32_t pond_index) {
  const NestedDepression& depression = nodes[pond.node];
  if (pond.volume == 0 || pond.volume >= depression.volume) return {};
  const PondCore core = get_pond_core(nodes, pond.node);
  // The water would stand highest between vertical walls around the core.
  const double max_level = core.area > 0 ? core.level + (pond.volume - core.volume) / core.area : HUGE_VAL;
  return {core.level, std::min(depression.spill, std::nextafter(static_cast<float>(max_level), HUGE_VALF)),
          pond_index};
}

/// Newton's method on volume, which is convex in level. It starts with all `samples` under water and drops
/// those that emerge, so it ends with the exact level. Integer sums make it independent of their order.
double solve_pond_level(const PondCore& core, double volume, float top, double area_scale,
                        std::span<ShoreSample> samples) {
  const double core_volume = core.area > 0 ? core.volume + core.area * (double{top} - core.level) : 0;
  for (double level = top;;) {
    std::int64_t area_units = 0;
    std::int64_t volume_units = 0;
    for (const ShoreSample& sample : samples) {
      area_units += sample.area;
      volume_units += std::llrint((double{top} - sample.height) * sample.area);
    }
    const double area = core.area + static_cast<double>(area_units) / area_scale;
    if (area == 0) return -HUGE_VAL;
    const double excess = core_volume + static_cast<double>(volume_units) / area_scale - volume;
    level = std::min(level, top - excess / area);
    const auto dry =
        std::ranges::remove_if(samples, [&](const ShoreSample& sample) { return sample.height >= level; });
    if (dry.empty()) return level;
    samples = samples.first(samples.size() - dry.size());
  }
}

/// Sorts `samples` by pond. Returns the offset of each pond's first sample, followed by their count.
SpillableVector<std::size_t> group_by_pond(const GridContext& context, std::size_t pond_count,
                                           SpillableVector<ShoreSample>& samples) {
  auto offsets = context.make_vector<std::size_t>(pond_count + 1);
  for (const ShoreSample& sample : samples) ++offsets[sample.pond];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  auto grouped = context.make_vector<ShoreSample>();
  grouped.resize_for_overwrite(samples.size());
  for (const ShoreSample& sample : samples) grouped[--offsets[sample.pond]] = sample;
  samples = std::move(grouped);
  return offsets;
}

/// The water level in each basin.
SpillableVector<PondLevel> find_basin_levels(const Surface& surface, const Depressions& depressions,
                                             const DepressionHierarchy& hierarchy, const PondSet& pond_set) {
  const GridContext& context = surface.context;
  const auto& ponds = pond_set.ponds;
  const auto expand_to_basins = [&](const auto& pond_values) {
    return context.generate_vector(hierarchy.basin_links.size(), [&](std::size_t basin) {
      return pond_values[pond_set.node_ponds[hierarchy.basin_links[basin].leaf]];
    });
  };
  const auto ranges = context.generate_vector(ponds.size(), [&](std::size_t i) {
    return get_shore_range(hierarchy.nodes, ponds[i], static_cast<std::uint32_t>(i));
  });
  auto samples = collect_items<ShoreSample>(
      context, ponding_program.kernel("list_shore_samples"), context.spacings(), hierarchy.area_scale,
      surface.height, depressions.basins, Buffer<ShoreRange>(context.device(), expand_to_basins(ranges)));
  const auto offsets = group_by_pond(context, ponds.size(), samples);
  return expand_to_basins(context.generate_vector(ponds.size(), [&](std::size_t i) -> PondLevel {
    const Pond& pond = ponds[i];
    if (pond.volume == 0) return {-HUGE_VALF, 0};
    if (ranges[i].pond == 0) return {hierarchy.nodes[pond.node].spill, 0};
    const double level =
        solve_pond_level(get_pond_core(hierarchy.nodes, pond.node), pond.volume, ranges[i].top,
                         hierarchy.area_scale, samples.subspan(offsets[i], offsets[i + 1] - offsets[i]));
    const auto base = static_cast<float>(level);
    return {base, std::isfinite(level) ? static_cast<float>(level - base) : 0};
  }));
}

}  // namespace

DepressionHierarchy measure_all_depressions(const Surface& surface, const Depressions& depressions) {
  DepressionHierarchy hierarchy = measure_depressions(surface, depressions, 0);
  if (hierarchy.basin_links.empty())
    hierarchy.basin_links = surface.context.make_vector<BasinLink>(depressions.tree.pits.size());
  return hierarchy;
}

Ponding compute_ponding(const Surface& surface, const Depressions& depressions, const Runoff& runoff,
                        const Progress& progress) {
  const GridContext& context = surface.context;
  const DepressionHierarchy hierarchy = measure_all_depressions(surface, depressions);
  progress(0.4);
  auto inflows = sum_leaf_runoff(surface, depressions, hierarchy, runoff);
  Ponding ponding{.runoff_volume = std::accumulate(inflows.begin(), inflows.end(), 0.0)};
  const PondSet pond_set = distribute_runoff(context, hierarchy.nodes, std::move(inflows));
  ponding.outflow_volume = pond_set.outflow_volume;
  for (const Pond& pond : pond_set.ponds) ponding.stored_volume += pond.volume;
  progress(0.7);
  const Buffer<PondLevel> levels(context.device(),
                                 find_basin_levels(surface, depressions, hierarchy, pond_set));
  ponding.depth = compute_grid<float>(context, ponding_program.kernel("compute_pond_depth"), surface.height,
                                      surface.cover, depressions.basins, levels);
  return ponding;
}

}  // namespace thalweg
