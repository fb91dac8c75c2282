#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "storage/host_view.hpp"

namespace thalweg {

/// A write-back cache of small blocks of an array, for an algorithm that must access a file-backed array in a
/// scattered order. Each such access would be a page fault. Instead, the algorithm loads the elements of a
/// batch of work in index order, processes the batch in its own order, and calls flush(). Not thread-safe.
template <class T>
class BlockCache {
 public:
  BlockCache() = default;
  BlockCache(HostView<T> array, std::size_t capacity_bytes)
      : array_(std::move(array)), max_block_count_(capacity_bytes / (sizeof(Block) + entry_overhead_bytes)) {}

  /// An element that is not loaded is accessed in the array. A reference is valid until its block is loaded
  /// or flushed.
  T& operator[](std::size_t index) const {
    if (blocks_.empty()) [[likely]]
      return array_[index];
    const auto entry = blocks_.find(index / block_size);
    return entry != blocks_.end() ? entry->second[index % block_size] : array_[index];
  }

  /// Loads the blocks of the elements [first, last), as far as they exist and the capacity allows.
  void load(std::size_t first, std::size_t last) {
    last = std::min(last, array_.size());
    for (auto block = first / block_size; block * block_size < last && !is_full(); ++block) {
      if (const auto [entry, is_new] = blocks_.try_emplace(block); is_new)
        std::ranges::copy(get_elements(block), entry->second.begin());
    }
  }

  /// Writes all blocks to the array in index order, and empties the cache.
  void flush() {
    auto block_indices = blocks_ | std::views::keys | std::ranges::to<std::vector>();
    std::ranges::sort(block_indices);
    for (const std::size_t block : block_indices) {
      const auto elements = get_elements(block);
      std::copy_n(blocks_.at(block).begin(), elements.size(), elements.begin());
    }
    blocks_.clear();
  }

  [[nodiscard]] bool is_full() const { return blocks_.size() >= max_block_count_; }
  [[nodiscard]] double get_load_fraction() const {
    return is_full() ? 1 : static_cast<double>(blocks_.size()) / static_cast<double>(max_block_count_);
  }

 private:
  static constexpr std::size_t block_size = 8;
  /// A hash node's key and link, its bucket, and the allocator's header.
  static constexpr std::size_t entry_overhead_bytes = 48;
  using Block = std::array<T, block_size>;

  [[nodiscard]] std::span<T> get_elements(std::size_t block) const {
    return array_.subspan(block * block_size, std::min(block_size, array_.size() - block * block_size));
  }

  HostView<T> array_;
  std::size_t max_block_count_ = 0;
  mutable std::unordered_map<std::size_t, Block>
      blocks_;  ///< Like a view, a const cache gives mutable elements.
};

}  // namespace thalweg
