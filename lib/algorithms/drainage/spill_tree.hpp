#pragma once

#include <functional>
#include <vector>

#include "algorithms/drainage/basins.h"
#include "algorithms/drainage/depressions.h"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// Returns whether a depression with these floor and spill heights keeps its water, as a sink.
using KeepPredicate = std::function<bool(float floor, float spill)>;

/// A depression, named by the pit that is its lowest until the water reaches the height `spill`.
struct Depression {
  Pit pit;
  float spill;
  std::uint32_t basin;         ///< The basin of `pit`.
  std::uint32_t parent_basin;  ///< The basin of the deeper pit, or the root, whose water it joins at `spill`.
};

/// How every basin overflows: the minimum spanning forest of the passes, rooted at the outside and at
/// the kept pits.
struct SpillTree {
  SpillableVector<Lake> lakes;  ///< Indexed by basin.
  SpillableVector<std::int64_t>
      outlets;  ///< For each merged basin, 16 times a cell index plus its flow direction.
  SpillableVector<Depression> depressions;  ///< Overflowing ones only, by rising spill height.
  SpillableVector<Pit> pits;                ///< Indexed by basin. Entry 0 represents the outside.
  SpillableVector<Pass> passes;             ///< The forest's passes between merged basins, by rising height.
  SpillableVector<std::uint32_t> kept_basins;  ///< The deepest basin of each depression that keeps its water.
};

inline bool is_deeper_pit(const Pit& a, const Pit& b, const TieBreakOrder& tie_break) {
  return a.height != b.height
             ? a.height < b.height
             : get_position_rank(tie_break, a.x, a.y) > get_position_rank(tie_break, b.x, b.y);
}

/// Prefetches the entries of `tables` for both basins of a pass that comes shortly after passes[index].
/// Passes in order of height are scattered over the DEM, so each would otherwise wait for memory.
template <class... Tables>
void prefetch_basins(const HostView<Pass>& passes, std::size_t index, const Tables&... tables) {
  constexpr std::size_t lookahead = 12;
  if (index + lookahead >= passes.size()) return;
  const Pass& pass = passes[index + lookahead];
  (..., (tables.prefetch(pass.from), tables.prefetch(pass.to)));
}

/// Keeps the depressions of `kept_basins`, and those that `should_keep` selects, unless it is empty.
SpillTree build_spill_tree(const GridContext& context, const TieBreakOrder& tie_break,
                           SpillableVector<Pit> pits, SpillableVector<Pass> passes,
                           SpillableVector<std::uint32_t> kept_basins, const KeepPredicate& should_keep);

/// Keeps only the passes that water takes under their EdgePenalty, then removes the penalties.
void apply_edge_penalties(const GridContext& context, const TieBreakOrder& tie_break, std::size_t basin_count,
                          SpillableVector<Pass>& passes);

}  // namespace thalweg
