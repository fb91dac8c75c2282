#pragma once

#include <memory>

#include "storage/mapping.hpp"
#include "storage/page_pool.hpp"
#include "storage/scratch.hpp"

namespace thalweg {

struct HostAllocation {
  std::shared_ptr<void> owner;  ///< Points to the first byte.
  Mapping* mapping = nullptr;   ///< Null unless the memory is a scratch file.
};

/// Allocates a job's large host arrays.
struct HostAllocator {
  std::shared_ptr<Scratch> scratch;     ///< Null for a job in memory.
  std::shared_ptr<PagePool> page_pool;  ///< Holds the memory budget. Null for none.

  /// Returns uninitialised memory.
  [[nodiscard]] HostAllocation allocate(std::size_t bytes) const;
  /// Like PagePool::reserve_bytes().
  [[nodiscard]] std::shared_ptr<void> reserve_bytes(std::size_t bytes) const;
};

}  // namespace thalweg
