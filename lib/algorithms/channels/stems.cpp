#include "algorithms/channels/stems.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace thalweg {
namespace {

/// Inserts `index` into `ranking`, which keeps the `max_count` stems of largest area. Ties keep their order.
void insert_by_area(std::vector<std::int32_t>& ranking, std::int32_t index, std::size_t max_count,
                    const SpillableVector<Stem>& stems, const SpillableVector<Catchment>& catchments) {
  const auto get_area = [&](std::int32_t i) { return catchments[stems[i].last - 1].area; };
  if (ranking.size() == max_count && get_area(index) <= get_area(ranking.back())) return;
  ranking.insert(std::ranges::upper_bound(ranking, get_area(index), std::greater{}, get_area), index);
  if (ranking.size() > max_count) ranking.pop_back();
}

}  // namespace

SpillableVector<Stem> list_stems(const Network& network) {
  auto stems = network.context.make_vector<Stem>();
  // The reaches of a stem are consecutive, from downstream to upstream.
  const auto stem_indices = network.context.make_vector<std::int32_t>(network.reaches.size());
  for (std::size_t i = 0; i < network.reaches.size(); ++i) {
    const Reach& reach = network.reaches[i];
    if (!stems.empty() && stems.back().first == reach.last) {
      stems.back().first = reach.first;
    } else if (reach.downstream < 0) {
      stems.push_back({reach.first, reach.last, -1, static_cast<std::int32_t>(stems.size()), 0});
    } else {
      const auto parent = stem_indices[reach.downstream];
      stems.push_back({reach.first, reach.last, parent, stems[parent].trunk, stems[parent].depth + 1});
    }
    stem_indices[i] = static_cast<std::int32_t>(stems.size()) - 1;
  }
  return stems;
}

void visit_stems_upstream(const SpillableVector<Stem>& stems, const std::function<void(const Stem&)>& visit) {
  std::int32_t max_depth = 0;
  for (const Stem& stem : stems) max_depth = std::max(max_depth, stem.depth);
  for (std::int32_t depth = 0; depth <= max_depth; ++depth) {
    // The longest stems come first, so the default partitioner would give them all to one thread.
    tbb::parallel_for(
        tbb::blocked_range<std::size_t>(0, stems.size(), 4),
        [&](const auto& range) {
          for (auto i = range.begin(); i < range.end(); ++i) {
            if (stems[i].depth == depth) visit(stems[i]);
          }
        },
        tbb::simple_partitioner());
  }
}

std::vector<std::int32_t> select_large_basins(const SpillableVector<Stem>& stems,
                                              const SpillableVector<Catchment>& catchments) {
  constexpr std::size_t max_basin_count = 20;
  constexpr double min_area_ratio = 0.05;
  std::vector<std::int32_t> trunks;
  for (std::int32_t i = 0; i < std::ssize(stems); ++i) {
    if (stems[i].parent < 0) insert_by_area(trunks, i, max_basin_count, stems, catchments);
  }
  const auto get_area = [&](std::int32_t i) { return catchments[stems[i].last - 1].area; };
  while (!trunks.empty() && get_area(trunks.back()) < min_area_ratio * get_area(trunks.front()))
    trunks.pop_back();
  return trunks;
}

std::vector<std::vector<std::int32_t>> select_main_stems(const SpillableVector<Stem>& stems,
                                                         const SpillableVector<Catchment>& catchments,
                                                         std::span<const std::int32_t> trunks,
                                                         std::size_t max_count) {
  std::vector<std::vector<std::int32_t>> rankings(trunks.size());
  for (std::int32_t i = 0; i < std::ssize(stems); ++i) {
    if (const auto trunk = std::ranges::find(trunks, stems[i].trunk); trunk != trunks.end())
      insert_by_area(rankings[trunk - trunks.begin()], i, max_count, stems, catchments);
  }
  return rankings;
}

}  // namespace thalweg
