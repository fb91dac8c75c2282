#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "grid/bit_set.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

/// A set of cells on the host, at one bit each.
class CellSet : public BitSet {
 public:
  explicit CellSet(const GridContext& context)
      : BitSet(context, context.shape().padded_cell_count()), pitch_(context.shape().pitch) {}

  /// Bit k is set for each neighbour k that is a member.
  [[nodiscard]] unsigned get_neighbour_mask(CellIndex cell) const {
    const unsigned same_row = get_three_bits(cell - 1);
    const unsigned row_below = get_three_bits(cell + pitch_ - 1);
    return same_row >> 2 | (row_below & 4) >> 1 | (row_below & 2) << 1 | (row_below & 1) << 3 |
           (same_row & 1) << 4 | get_three_bits(cell - pitch_ - 1) << 5;
  }

  /// Indexes the members in storage order, and returns them. The set must not change afterwards.
  SpillableVector<CellIndex> assign_indices(const GridContext& context) {
    prefix_counts_ = context.generate_vector(get_words().size(),
                                             [&](std::size_t i) { return std::popcount(get_words()[i]); });
    std::int64_t count = 0;
    for (auto& prefix_count : prefix_counts_) count += std::exchange(prefix_count, count);
    if (count >= max_member_count)
      throw Error("the channels cover more than 2^30 cells", "raise the channel threshold, or clip the DEM");
    auto cells = context.make_vector<CellIndex>();
    cells.resize_for_overwrite(count);
    parallel_for_each(std::ssize(get_words()), [&](CellIndex i) {
      auto next = prefix_counts_[i];
      for (auto remaining_bits = get_words()[i]; remaining_bits != 0; remaining_bits &= remaining_bits - 1)
        cells[next++] = 64 * i + std::countr_zero(remaining_bits);
    });
    return cells;
  }
  /// The index of a member. For any other cell, it is the index of the next member.
  [[nodiscard]] std::int32_t get_index(CellIndex cell) const {
    return prefix_counts_[get_word_index(cell)] +
           std::popcount(get_words()[get_word_index(cell)] & (get_bit_mask(cell) - 1));
  }

 private:
  /// A drainage target holds twice an index, in 31 bits.
  static constexpr std::int64_t max_member_count = (1 << 30) - 1;

  CellIndex pitch_;

  SpillableVector<std::int32_t> prefix_counts_;  ///< For each word, the number of members in earlier words.
};

}  // namespace thalweg
