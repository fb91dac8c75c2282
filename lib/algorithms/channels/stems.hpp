#pragma once

#include <functional>

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// The channel cells [first, last), from a head to an outlet or to just above a longer stem.
struct Stem {
  std::int32_t first = 0;
  std::int32_t last = 0;
  std::int32_t parent = -1;  ///< The index of the stem that it joins, which is lower; -1 at an outlet.
  std::int32_t trunk = 0;    ///< The index of the stem by which its flow reaches an outlet.
  std::int32_t depth = 0;    ///< The number of junctions between it and that outlet.
};

/// Returns the stems in the order of their cells.
SpillableVector<Stem> list_stems(const Network& network);

/// Calls `visit` for each stem, in parallel, and only after the call for its parent has returned.
void visit_stems_upstream(const SpillableVector<Stem>& stems, const std::function<void(const Stem&)>& visit);

/// Returns the indices of the trunks of the large basins, in descending order of area: at most 20, each with
/// at least a twentieth of the first one's area.
std::vector<std::int32_t> select_large_basins(const SpillableVector<Stem>& stems,
                                              const SpillableVector<Catchment>& catchments);

/// For each of `trunks`, returns the indices of the `max_count` stems of its basin with the largest areas, in
/// descending order of area. The trunk is the first, and each stem follows its parent.
std::vector<std::vector<std::int32_t>> select_main_stems(const SpillableVector<Stem>& stems,
                                                         const SpillableVector<Catchment>& catchments,
                                                         std::span<const std::int32_t> trunks,
                                                         std::size_t max_count);

}  // namespace thalweg
