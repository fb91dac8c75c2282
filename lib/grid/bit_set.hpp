#pragma once

#include <atomic>
#include <cstdint>

#include "grid/terrain.hpp"

namespace thalweg {

/// A set of the indices up to `max_index`, on the host, at one bit each.
class BitSet {
 public:
  BitSet() = default;
  BitSet(const GridContext& context, std::size_t max_index)
      : words_(context.make_vector<std::uint64_t>(max_index / 64 + 2)) {}

  [[nodiscard]] bool contains(std::int64_t index) const {
    return (words_[get_word_index(index)] & get_bit_mask(index)) != 0;
  }
  void insert(std::int64_t index) { words_[get_word_index(index)] |= get_bit_mask(index); }
  /// A thread-safe insert(). Returns false if the index was already a member.
  bool try_insert(std::int64_t index) {
    const std::atomic_ref members(words_[get_word_index(index)]);
    return (members.load(std::memory_order_relaxed) & get_bit_mask(index)) == 0 &&
           (members.fetch_or(get_bit_mask(index), std::memory_order_relaxed) & get_bit_mask(index)) == 0;
  }
  void erase(std::int64_t index) { words_[get_word_index(index)] &= ~get_bit_mask(index); }

  /// The bits of `index` and of the next two indices.
  [[nodiscard]] unsigned get_three_bits(std::int64_t index) const {
    const auto shift = index & 63;
    return (words_[get_word_index(index)] >> shift | words_[get_word_index(index) + 1] << 1 << (63 - shift)) &
           7;
  }

 protected:
  static std::size_t get_word_index(std::int64_t index) { return static_cast<std::size_t>(index) / 64; }
  static std::uint64_t get_bit_mask(std::int64_t index) { return std::uint64_t{1} << (index & 63); }
  [[nodiscard]] const SpillableVector<std::uint64_t>& get_words() const { return words_; }

 private:
  SpillableVector<std::uint64_t> words_;
};

}  // namespace thalweg
