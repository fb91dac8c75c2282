#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <system_error>

namespace thalweg {

/// An open file. The constructor throws std::system_error.
class FileHandle {
 public:
  /// `create` also opens an existing file for writing, but does not follow a symbolic link.
  enum class Mode { read_only, read_write, create };
#ifdef _WIN32
  using Descriptor = void*;
#else
  using Descriptor = int;
#endif

  FileHandle(const std::filesystem::path& path, Mode mode);
  FileHandle(const FileHandle&) = delete;
  FileHandle& operator=(const FileHandle&) = delete;
  ~FileHandle();

  [[nodiscard]] Descriptor get_descriptor() const { return descriptor_; }
  /// Returns the size in bytes, or nothing if the file system reports an error.
  [[nodiscard]] std::optional<std::size_t> get_size() const;
  /// Returns false if the byte at `offset` is in a hole, or in blocks that are allocated but not yet written.
  [[nodiscard]] bool has_data_at(std::size_t offset) const;
  /// Returns whether the first page is in the page cache, without reading the disk. False if that is unknown.
  [[nodiscard]] bool is_first_page_cached() const;

  [[nodiscard]] std::error_code resize(std::size_t bytes) const;
  /// Allocates disk blocks for the first `bytes` of the file. Does nothing outside Linux: on Windows,
  /// resize() allocates them.
  [[nodiscard]] std::error_code allocate_blocks(std::size_t bytes) const;
  /// Waits until the file or directory is on the disk.
  [[nodiscard]] std::error_code sync_to_disk() const;
  /// Takes a shared lock if it is free, which makes an NFS client discard its cached pages of the file.
  void invalidate_network_cache() const;
  /// A network file system may report a lost write only here.
  [[nodiscard]] std::error_code close();

 private:
  Descriptor descriptor_;
};

}  // namespace thalweg
