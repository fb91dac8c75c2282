#include "algorithms/drainage/spanning_forest.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/drainage/spanning_forest.h"
#include "algorithms/landscape_program.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

/// For each basin, the pass through which it joins the forest, or one whose two ends are equal.
Buffer<Pass> select_passes(const GridContext& tile, const TieBreakOrder& tie_break,
                           const DeviceList<Pass>& passes, std::uint32_t basin_count) {
  const Device& device = tile.device();
  const std::uint32_t run_length = device.is_cpu() ? (passes.count >> 12) + 1 : 4;
  const std::uint32_t run_count = (passes.count - 1) / run_length + 1;
  const Buffer<ComponentEdge> edges(device, passes.count);
  const Buffer<std::uint32_t> edge_counts(device, run_count);
  const Buffer<std::uint32_t> parents(device, basin_count);
  const Buffer<std::uint32_t> lowest_passes(device, basin_count);
  const Buffer<std::uint32_t> has_joined(device, 1);
  const Buffer<Pass> forest(device, basin_count);
  Buffer<std::uint32_t>(forest).fill(0);
  const std::size_t item_count = (basin_count - 1) / BASINS_PER_ITEM + 1;
  for (std::int32_t is_first_round = 1;; is_first_round = 0) {
    lowest_passes.fill(0);
    has_joined.fill(0);
    launch_items(tile, landscape_kernel("find_lowest_passes"), run_count, run_length, passes.count,
                 is_first_round, tie_break, passes.items, parents, edges, edge_counts, lowest_passes);
    launch_items(tile, landscape_kernel("join_components"), item_count, basin_count, passes.items,
                 lowest_passes, parents, forest, has_joined);
    if (has_joined.read_element(0) == 0) return forest;
    launch_items(tile, landscape_kernel("flatten_components"), item_count, basin_count, lowest_passes,
                 parents);
  }
}

/// Sorts the passes whose ends differ. They are first distributed into buckets of equal ranges of height,
/// which saves two thirds of the comparisons.
std::vector<Pass> sort_selected_passes(const HostView<const Pass>& forest, const TieBreakOrder& tie_break) {
  constexpr std::size_t part_count = 16;
  const std::size_t part_size = forest.size() / part_count + 1;
  const std::size_t bucket_count = std::min<std::size_t>(forest.size() / 32 + 1, 8192);
  const auto for_each_pass = [&](const auto& visit) {
    parallel_for_parts(forest.size(), part_size, [&](std::size_t first, std::size_t count) {
      const std::size_t part = first / part_size;
      for (const Pass& pass : forest.subspan(first, count)) {
        if (pass.from != pass.to) visit(part, pass);
      }
    });
  };
  // Any range gives the same order, so a sample is enough.
  double min_height = HUGE_VAL;
  double max_height = -HUGE_VAL;
  for (std::size_t i = 0; i < forest.size(); i += forest.size() / 256 + 1) {
    if (forest[i].from == forest[i].to) continue;
    min_height = std::min<double>(min_height, get_penalised_height(forest[i]));
    max_height = std::max<double>(max_height, get_penalised_height(forest[i]));
  }
  const auto last_bucket = static_cast<double>(bucket_count - 1);
  const double scale = last_bucket / std::max(max_height - min_height, 1e-3);
  std::vector<std::uint32_t> offsets(part_count * bucket_count);
  const auto get_offset = [&](std::size_t part, const Pass& pass) -> std::uint32_t& {
    const double position = std::min((get_penalised_height(pass) - min_height) * scale, last_bucket);
    return offsets[part * bucket_count + (position > 0 ? static_cast<std::size_t>(position) : 0)];
  };
  for_each_pass([&](std::size_t part, const Pass& pass) { ++get_offset(part, pass); });
  std::vector<std::uint32_t> bucket_offsets(bucket_count + 1);
  for (std::uint32_t bucket = 0, total = 0; bucket < bucket_count; bucket_offsets[++bucket] = total) {
    for (std::size_t part = 0; part < part_count; ++part)
      total += std::exchange(offsets[part * bucket_count + bucket], total);
  }
  auto sorted = make_sized_vector<Pass>(bucket_offsets.back());
  for_each_pass([&](std::size_t part, const Pass& pass) { sorted[get_offset(part, pass)++] = pass; });
  parallel_for_each(static_cast<std::int64_t>(bucket_count), [&](std::size_t bucket) {
    sort_passes({sorted.data() + bucket_offsets[bucket], bucket_offsets[bucket + 1] - bucket_offsets[bucket]},
                tie_break);
  });
  return sorted;
}

}  // namespace

std::vector<Pass> find_spanning_forest(const GridContext& tile, const TieBreakOrder& tie_break,
                                       const DeviceList<Pass>& passes, std::size_t basin_count) {
  if (passes.count == 0) return {};
  return sort_selected_passes(
      select_passes(tile, tie_break, passes, static_cast<std::uint32_t>(basin_count)).map_for_reading(),
      tie_break);
}

void sort_passes(const HostView<Pass>& passes, const TieBreakOrder& tie_break) {
  tbb::parallel_sort(passes.begin(), passes.end(),
                     [&](const Pass& a, const Pass& b) { return is_lower_pass(a, b, tie_break); });
}

}  // namespace thalweg
