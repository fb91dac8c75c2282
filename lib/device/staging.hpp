#pragma once

#include <mutex>

#include "device/backend.hpp"

namespace thalweg::detail {

/// Two chunks of pinned memory, through which large transfers to and from a discrete GPU pass. The host's
/// cores copy one chunk while the device transfers the other. A driver's own copy would use one core.
class StagingBuffer {
 public:
  static constexpr std::size_t chunk_bytes = 16 << 20;

  /// Starts the device's transfer between `chunk` and the bytes from `offset` of the whole transfer, and does
  /// not wait for it.
  using StartTransfer = std::function<void(std::size_t offset, std::span<std::byte> chunk)>;

  /// `pinned_memory` has the size of two chunks.
  StagingBuffer(const Backend& backend, std::unique_ptr<BackendMemory> pinned_memory);
  StagingBuffer(const StagingBuffer&) = delete;
  StagingBuffer& operator=(const StagingBuffer&) = delete;
  ~StagingBuffer();

  void download(std::span<std::byte> destination, const StartTransfer& start_transfer);
  void upload(std::span<const std::byte> source, const StartTransfer& start_transfer);

 private:
  /// The chunk for the bytes from `offset` of a transfer of `total_bytes`.
  [[nodiscard]] std::span<std::byte> get_chunk(std::size_t offset, std::size_t total_bytes) const;

  const Backend& backend_;
  std::unique_ptr<BackendMemory> pinned_memory_;
  std::byte* chunks_;
  std::mutex mutex_;
};

}  // namespace thalweg::detail
