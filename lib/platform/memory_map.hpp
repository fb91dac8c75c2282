#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

#include "platform/bus_error_guard.hpp"
#include "platform/file_handle.hpp"

namespace thalweg {

/// A shared memory map of part of a file. The constructor throws std::system_error.
class MemoryMap {
 public:
  /// Maps `bytes` from `offset`, which must be a multiple of 64 KiB. An access to a page that the file can no
  /// longer supply sets `has_faulted` and sees zeros; see BusErrorGuard.
  MemoryMap(const FileHandle& file, std::size_t offset, std::size_t bytes, bool is_writable,
            std::atomic<bool>& has_faulted);
  MemoryMap(const MemoryMap&) = delete;
  MemoryMap& operator=(const MemoryMap&) = delete;
  ~MemoryMap();

  [[nodiscard]] std::span<std::byte> get_pages() const { return pages_; }

  /// Removes the pages from the process's resident set. The page cache or the file keeps their contents.
  void drop_resident_pages() const;
  /// Faults in a page-aligned part of a map for writing. Does nothing where the system has no such call.
  static void populate_for_writing(std::span<std::byte> pages);

 private:
  std::span<std::byte> pages_;
  std::optional<BusErrorGuard> guard_;
};

}  // namespace thalweg
