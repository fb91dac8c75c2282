// Between two visits to a tile, a sweep keeps only the transients of the *frontier*: the finished cells that
// have an unfinished successor.
#pragma once

#include <cstdint>
#include <vector>

#include "execution/cells.hpp"

namespace thalweg::detail {

/// For each of some frontier cells, its index in the full grid followed by the words of its transient.
using FrontierItems = std::vector<std::uint64_t>;

/// Lists the frontier of `tile`, once the cells that its visit finished carry `epoch`.
FrontierItems list_frontier(const GridContext& tile, const Program& program,
                            const Grid<std::uint8_t>& successors, const Grid<std::uint8_t>& epochs,
                            std::uint32_t epoch, Buffer<std::uint64_t> transients, int word_count);

/// Copies `items` into the dense `transients` of `tile`.
void restore_frontier(const GridContext& tile, const Program& program, const FrontierItems& items,
                      const Buffer<std::uint64_t>& transients, int word_count);

/// Holds the frontier of a tiled job in scratch files.
class FrontierStore {
 public:
  FrontierStore(const GridContext& context, int word_count);

  /// The items of `tile`, and of the row on each side of it.
  [[nodiscard]] FrontierItems load_items(RowRange tile) const;
  void replace_items(RowRange tile, const FrontierItems& items);

 private:
  /// Some words of a file, which the other parts that were replaced with them share.
  struct Part {
    Buffer<std::uint64_t> file;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  const GridContext& context_;
  std::size_t item_size_;  ///< In words.
  /// Three for each strip of Tiling::row_unit rows: its first row, its inner rows and its last row.
  std::vector<Part> parts_;
};

}  // namespace thalweg::detail
