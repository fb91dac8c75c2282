#pragma once

#include <utility>
#include <vector>

#include "execution/cells.hpp"
#include "execution/sweep_frontier.hpp"
#include "execution/tile_passes.hpp"

namespace thalweg {

/// The dependencies of a sweep. Bit k of a cell's mask stands for its neighbour k.
struct SweepOrder {
  Grid<std::uint8_t> predecessors;  ///< All neighbours that have the cell as a successor, or none.
  Grid<std::uint8_t> successors;    ///< The neighbours that may wait for the cell.
};

namespace detail {

// Between tiles, activity is tracked by *superblock*: a square of Tiling::row_unit cells, which the blocks of
// every device divide. Flags for superblocks are in row-major order.

/// The input of one visit to a tile.
struct SweepVisit {
  std::vector<std::uint8_t> active_superblocks;  ///< 1 where the tile may have cells that are ready.
  std::uint32_t epoch = 0;                       ///< Marks the cells that this visit finishes.
  bool is_upward = false;                        ///< Whether a CPU starts the blocks from the last row.
  int word_count = 0;                            ///< The 64-bit words of a transient.
  FrontierItems frontier;
};

struct SweepTileResult {
  /// 1 for each superblock that was sent a message: the row above the tile, then the row below.
  std::vector<std::uint8_t> activated_superblocks;
  std::int64_t finished_cell_count = 0;
  std::uint64_t total = 0;
  FrontierItems frontier;
};

/// Tracks, between visits to tiles, which superblocks of a sweep are active and which cells are finished.
class SweepActivity {
 public:
  SweepActivity(const GridContext& context, Program program, const SweepOrder& order, int word_count);

  [[nodiscard]] TilePasses get_passes() const { return passes_; }
  [[nodiscard]] bool is_active(RowRange rows) const;

  /// Starts a new epoch, for a set of tiles that may be visited concurrently.
  void begin_visits();
  [[nodiscard]] SweepVisit plan_visit(RowRange tile) const;
  void record_result(RowRange tile, SweepTileResult result);
  /// Deactivates the visited tiles, and then activates the superblocks that they sent messages to.
  void apply_results();
  /// Throws std::logic_error if a cell was never visited, which means that the dependencies have a cycle.
  void check_complete() const;

  [[nodiscard]] std::uint64_t get_total() const { return total_; }
  /// For each cell, 0 or the epoch of the visit that finished it. Empty for a job in memory.
  [[nodiscard]] const Grid<std::uint8_t>& get_epochs() const { return epochs_; }
  /// The part of the sweep's progress that a visit to `tile` covers.
  [[nodiscard]] Progress get_tile_progress(const Progress& sweep_progress, RowRange tile) const;

 private:
  /// The activity flags of the superblocks in rows [top, bottom).
  template <class Self>
  [[nodiscard]] auto get_flags(this Self& self, int top, int bottom);

  const GridContext& context_;
  Program program_;
  std::size_t superblock_column_count_;
  std::vector<std::uint8_t> active_superblocks_;
  std::vector<std::pair<RowRange, SweepTileResult>> results_;  ///< Recorded since apply_results().
  Grid<std::uint8_t> epochs_;
  std::uint32_t epoch_ = 1;
  TilePasses passes_;
  std::int64_t finished_cell_count_ = 0;
  std::uint64_t total_ = 0;
  int word_count_;
  FrontierStore frontier_;
};

}  // namespace detail
}  // namespace thalweg
