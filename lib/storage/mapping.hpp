#pragma once

#include <atomic>
#include <optional>

#include "platform/memory_map.hpp"
#include "storage/scratch.hpp"

namespace thalweg {

/// A memory map of part of a scratch file. Each one opens the file again, which makes a network file system
/// show what other machines have written.
class Mapping {
 public:
  /// The base-2 logarithm of the largest page, in bytes, that the system maps a file with.
  static constexpr int page_bits = 21;

  /// Throws an Error if the file cannot be mapped, or if any file of its Scratch is known to be damaged.
  Mapping(std::shared_ptr<ScratchFile> file, std::size_t offset, std::size_t bytes, bool is_writable);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return data_; }

  /// Counts the page of `address` against the memory budget of the Scratch. Thread-safe.
  /// Throws an Error once a file is damaged, so that no algorithm follows the zeros that it has read as
  /// indices.
  void touch(const void* address) {
    if (scratch_.is_damaged_.load(std::memory_order_relaxed)) scratch_.throw_damage_error();
    const auto page_index =
        static_cast<std::size_t>(static_cast<const std::byte*>(address) - first_page_) >> page_bits;
    if (!is_page_touched_[page_index].load(std::memory_order_relaxed)) add_touched_page(page_index);
  }
  void touch(const void* address, std::size_t bytes);

  /// Faults in the large pages of bytes [first, last) of data() for writing, on all cores. Otherwise a
  /// kernel's threads would wait for
  /// each other on the same page, and a page that they read first would be split into small ones.
  void prepare_writes(std::size_t first, std::size_t last) const;

  /// Unmaps the file. Throws an Error if the file system has lost a write, or if a file is damaged.
  void close();

 private:
  friend class Scratch;
  void add_touched_page(std::size_t page_index);
  void drop_pages();
  /// Marks the Scratch as damaged if the file's size has changed. Truncation within a page causes no fault.
  void verify_file_size() const;
  [[nodiscard]] std::error_code unmap_file();

  std::shared_ptr<ScratchFile> file_;
  Scratch& scratch_;
  std::size_t file_offset_;  ///< The offset of `data_` in the file, in bytes.
  std::optional<FileHandle> handle_;
  std::optional<MemoryMap> map_;
  std::byte* first_page_ = nullptr;
  std::byte* data_ = nullptr;
  std::vector<std::atomic<bool>> is_page_touched_;
};

}  // namespace thalweg
