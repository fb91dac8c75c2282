#include "device/staging.hpp"

#include <tbb/task_arena.h>

#include <cstring>

#include "platform/parallel.hpp"

namespace thalweg::detail {
namespace {

void copy_in_parallel(const std::byte* source, std::size_t bytes, std::byte* destination) {
  // Without isolation, the waiting thread could take an outer task that needs the lock that it holds.
  tbb::this_task_arena::isolate([&] {
    parallel_for_parts(bytes, 256 << 10, [&](std::size_t offset, std::size_t part_bytes) {
      std::memcpy(destination + offset, source + offset, part_bytes);
    });
  });
}

}  // namespace

StagingBuffer::StagingBuffer(const Backend& backend, std::unique_ptr<BackendMemory> pinned_memory)
    : backend_(backend),
      pinned_memory_(std::move(pinned_memory)),
      chunks_(static_cast<std::byte*>(pinned_memory_->map(RawBuffer::Access::update))) {}

StagingBuffer::~StagingBuffer() { pinned_memory_->unmap(chunks_); }

std::span<std::byte> StagingBuffer::get_chunk(std::size_t offset, std::size_t total_bytes) const {
  return {chunks_ + offset % (2 * chunk_bytes), std::min(+chunk_bytes, total_bytes - offset)};
}

void StagingBuffer::download(std::span<std::byte> destination, const StartTransfer& start_transfer) {
  const std::scoped_lock lock(mutex_);
  start_transfer(0, get_chunk(0, destination.size()));
  for (std::size_t offset = 0; offset < destination.size(); offset += chunk_bytes) {
    backend_.finish();
    if (const std::size_t next = offset + chunk_bytes; next < destination.size())
      start_transfer(next, get_chunk(next, destination.size()));
    const auto chunk = get_chunk(offset, destination.size());
    copy_in_parallel(chunk.data(), chunk.size(), &destination[offset]);
  }
}

void StagingBuffer::upload(std::span<const std::byte> source, const StartTransfer& start_transfer) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t offset = 0; offset < source.size(); offset += chunk_bytes) {
    const auto chunk = get_chunk(offset, source.size());
    copy_in_parallel(&source[offset], chunk.size(), chunk.data());
    backend_.finish();
    start_transfer(offset, chunk);
  }
  backend_.finish();
}

}  // namespace thalweg::detail
