#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "platform/huge_pages.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

/// A job in memory has exceeded its budget. The estimate cannot know how many pits and channel cells a DEM
/// has, nor how many blocks its sweeps leave unfinished.
class MemoryBudgetError : public Error {
 public:
  explicit MemoryBudgetError(const std::string& content = "pits and channels")
      : Error("this job's " + content + " do not fit in memory") {}
};

/// Allocates a job's long vectors, and the grids of a CPU device. The system clears each new page, which
/// takes as long as a simple kernel, so on Linux the pages are huge and a freed grid's pages are remapped
/// into the next grid. The pool also enforces the budget of a job in memory, which its grids and spillable
/// vectors share.
class PagePool : public std::enable_shared_from_this<PagePool> {
 public:
  static constexpr std::size_t page_bytes = huge_page_bytes;

  PagePool() = default;
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool() { trim(); }

  /// Returns null if the system has no memory left.
  [[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes);
  /// Returns the free pages to the system.
  void trim();

  void set_budget(std::size_t bytes);
  [[nodiscard]] std::size_t get_unreserved_bytes();
  /// Reserves `bytes` of the budget until the returned handle is destroyed. Throws MemoryBudgetError if the
  /// total exceeds the budget.
  [[nodiscard]] std::shared_ptr<void> reserve_bytes(std::size_t bytes);

 private:
  void deallocate(std::byte* pages, std::size_t bytes);
  /// Takes the first `count` pages of the shortest run of free pages that has as many, or returns null. Each
  /// remapping would interrupt every core.
  std::byte* take_adjacent_pages(std::size_t count);
  /// Maps a new range, and remaps free pages into it.
  std::byte* map_pages(std::size_t count);

  std::recursive_mutex mutex_;
  std::size_t budget_bytes_ = SIZE_MAX;
  std::size_t reserved_bytes_ = 0;
  std::vector<std::byte*> free_pages_;  ///< The address of each, in order.
  std::size_t used_page_count_ = 0;
  std::size_t max_used_page_count_ = 0;
};

}  // namespace thalweg
