#include "storage/page_pool.hpp"

#include <algorithm>
#include <tuple>

#include "platform/anonymous_pages.hpp"

namespace thalweg {

void PagePool::set_budget(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  budget_bytes_ = bytes;
}

std::size_t PagePool::get_unreserved_bytes() {
  const std::scoped_lock lock(mutex_);
  return budget_bytes_ - std::min(reserved_bytes_, budget_bytes_);
}

std::shared_ptr<void> PagePool::reserve_bytes(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (reserved_bytes_ + bytes > budget_bytes_) throw MemoryBudgetError();
  reserved_bytes_ += bytes;
  if (reserved_bytes_ + free_pages_.size() * page_bytes > budget_bytes_) trim();
  return {nullptr, [pool = shared_from_this(), bytes](void* /*unused*/) {
            const std::scoped_lock release_lock(pool->mutex_);
            pool->reserved_bytes_ -= bytes;
          }};
}

void PagePool::trim() {
  const std::scoped_lock lock(mutex_);
  for (std::byte* page : free_pages_) unmap_anonymous_pages(page, page_bytes);
  free_pages_.clear();
}

std::byte* PagePool::take_adjacent_pages(std::size_t count) {
  auto best = free_pages_.end();
  std::size_t best_count = SIZE_MAX;
  for (auto first = free_pages_.begin(), last = first; first != free_pages_.end(); first = last) {
    for (++last; last != free_pages_.end() && *last == last[-1] + page_bytes;) ++last;
    if (const auto run_count = static_cast<std::size_t>(last - first);
        run_count >= count && run_count < best_count)
      std::tie(best, best_count) = std::pair(first, run_count);
  }
  if (best == free_pages_.end()) return nullptr;
  std::byte* pages = *best;
  free_pages_.erase(best, best + static_cast<std::ptrdiff_t>(count));
  return pages;
}

std::byte* PagePool::map_pages(std::size_t count) {
  std::byte* pages = map_anonymous_pages(count * page_bytes);
  for (std::size_t i = 0; pages != nullptr && i < count && !free_pages_.empty();
       ++i, free_pages_.pop_back()) {
    if (!remap_anonymous_page(free_pages_.back(), pages + i * page_bytes)) {
      unmap_anonymous_pages(pages, count * page_bytes);
      return nullptr;
    }
  }
  return pages;
}

std::shared_ptr<std::byte> PagePool::allocate(std::size_t bytes) {
  const std::size_t count = (bytes + page_bytes - 1) / page_bytes;
  const std::scoped_lock lock(mutex_);
  std::byte* pages = take_adjacent_pages(count);
  if (pages == nullptr) pages = map_pages(count);
  if (pages == nullptr) return nullptr;
  used_page_count_ += count;
  max_used_page_count_ = std::max(max_used_page_count_, used_page_count_);
  return {pages,
          [pool = shared_from_this(), bytes](std::byte* address) { pool->deallocate(address, bytes); }};
}

void PagePool::deallocate(std::byte* pages, std::size_t bytes) {
  if constexpr (!can_remap_pages) {
    unmap_anonymous_pages(pages, bytes);
    return;
  }
  // Each remapped page is a separate mapping, and Linux allows a process 65,530 of them.
  constexpr std::size_t max_free_page_count = 1024;
  const std::scoped_lock lock(mutex_);
  for (std::size_t offset = 0; offset < bytes; offset += page_bytes) {
    // Staying 1/16 below the peak leaves memory for what later stages allocate on the heap.
    if (--used_page_count_ + free_pages_.size() < max_used_page_count_ - max_used_page_count_ / 16 &&
        free_pages_.size() < max_free_page_count) {
      free_pages_.insert(std::ranges::upper_bound(free_pages_, pages + offset), pages + offset);
    } else {
      unmap_anonymous_pages(pages + offset, page_bytes);
    }
  }
}

}  // namespace thalweg
