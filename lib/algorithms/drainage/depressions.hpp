#pragma once

#include "algorithms/drainage/descent.hpp"
#include "algorithms/drainage/spill_tree.hpp"

namespace thalweg {

/// The depressions of a surface, found without a priority queue over cells (Cordonnier, Bovy and Braun 2019).
struct Depressions {
  /// The pit that each cell descends to; 0 for the outside and the sea. A closed flat has several pits, and
  /// the tree gives only their Lake::merged_basin any pass.
  Grid<std::uint32_t> basins;
  SpillTree tree;
};

Depressions find_depressions(const Descent& descent, const KeepPredicate& should_keep,
                             const Progress& progress);

/// Makes a sink of the pit of each of `basins`.
void keep_depressions(const Surface& surface, const SpillableVector<std::uint32_t>& basins, SpillTree& tree);

/// Returns the heights with each depression raised to its spill level, exactly. It also replaces each of
/// `depressions.basins` with its Lake::merged_basin.
Grid<float> fill_basins(const Surface& surface, const Depressions& depressions);

/// One work-item for each square block of `block_size` cells a side.
Launch make_block_launch(const GridContext& tile, std::size_t block_size);

}  // namespace thalweg
