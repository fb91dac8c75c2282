#include "device/buffer.hpp"

#include <cstring>

#include "device/backend.hpp"
#include "platform/anonymous_pages.hpp"
#include "platform/parallel.hpp"
#include "storage/byte_ranges.hpp"

namespace thalweg {
namespace {

constexpr std::size_t min_pooled_bytes = 2 * PagePool::page_bytes;

/// Only a CPU device's large buffers take their pages from the pool.
bool is_pooled(const detail::DeviceState& device, std::size_t bytes) {
  return device.info.is_cpu && bytes >= min_pooled_bytes;
}

/// Touches each page from one thread. Otherwise all threads fault on the same new page, and each clears it.
void touch_pages(std::byte* pages, std::size_t bytes) {
  parallel_for_parts(bytes, PagePool::page_bytes,
                     [&](std::size_t offset, std::size_t /*bytes*/) { pages[offset] = {}; });
}

std::shared_ptr<void> allocate_host_memory(const std::shared_ptr<PagePool>& pool, std::size_t bytes) {
  if (bytes < min_pooled_bytes) return {operator new(bytes), [](void* address) { operator delete(address); }};
  const auto pages = pool->allocate(bytes);
  if (!pages) throw std::bad_alloc();
  touch_pages(pages.get(), bytes);
  return pages;
}

}  // namespace

RawBuffer::RawBuffer(const Device& device, std::size_t bytes, std::size_t row_bytes, bool is_zeroed)
    : bytes_(bytes) {
  if (bytes == 0) return;
  if (const auto& scratch = device.scratch()) {
    file_ = scratch->create_file(-row_bytes % 4096 + bytes, is_zeroed);
    return;
  }
  const auto& owner = device.state_;
  state_ = std::make_shared<detail::MemoryState>(owner);
  if (!is_pooled(*owner, bytes)) {
    state_->memory = owner->backend->allocate(bytes);
    return;
  }
  // A system that overcommits grants any mapping, and kills the process that fills it.
  if (bytes > owner->info.largest_buffer_bytes) detail::throw_out_of_memory(owner->info, bytes);
  state_->reservation = owner->pages->reserve_bytes(bytes);
  state_->pooled_pages = owner->pages->allocate(bytes);
  if (!state_->pooled_pages) detail::throw_out_of_memory(owner->info, bytes);
  state_->memory = owner->backend->wrap_host_memory({state_->pooled_pages.get(), bytes}, false);
  if (row_bytes != 0) touch_pages(state_->pooled_pages.get(), bytes);
}

RawBuffer RawBuffer::allocate_sparse(const Device& device, std::size_t bytes) {
  const auto& owner = device.state_;
  if (!is_pooled(*owner, bytes)) return {device, bytes};
  // The pool's free pages are resident, and it would take these back as if they were too.
  const std::size_t mapped_bytes = bytes + -bytes % PagePool::page_bytes;
  std::byte* pages = bytes > owner->info.largest_buffer_bytes ? nullptr : map_anonymous_pages(mapped_bytes);
  if (pages == nullptr) detail::throw_out_of_memory(owner->info, bytes);
  std::shared_ptr<std::byte> mapping(
      pages, [mapped_bytes](std::byte* address) { unmap_anonymous_pages(address, mapped_bytes); });
  RawBuffer buffer;
  buffer.bytes_ = bytes;
  buffer.state_ = std::make_shared<detail::MemoryState>(owner);
  buffer.state_->pooled_pages = std::move(mapping);
  buffer.state_->memory = owner->backend->wrap_host_memory({pages, bytes}, false);
  return buffer;
}

RawBuffer RawBuffer::open_window(const Device& device, std::size_t offset, std::size_t bytes,
                                 Access access) const {
  if (bytes_ == 0) return {};
  if (!device.is_cpu() || !device.info().shares_host_memory) {
    RawBuffer copy(device, bytes);
    if (access != Access::overwrite)
      copy.write_bytes(0, bytes, map_file(offset, bytes, Access::read)->data());
    return copy;
  }
  RawBuffer shared;
  shared.bytes_ = bytes;
  shared.state_ = std::make_shared<detail::MemoryState>(device.state_, map_file(offset, bytes, access));
  shared.state_->memory = device.state_->backend->wrap_host_memory({shared.state_->mapping->data(), bytes},
                                                                   access == Access::read);
  return shared;
}

void RawBuffer::prepare_writes(std::size_t first, std::size_t last) const {
  if (state_ && state_->mapping) state_->mapping->prepare_writes(first, last);
}

void RawBuffer::close_window(const RawBuffer& window, std::size_t offset, std::size_t first,
                             std::size_t last) const {
  if (bytes_ == 0) return;
  if (const auto& shared = window.state_->mapping) {
    std::ignore = window.map_bytes(Access::read);  // OpenCL updates the host's pages only on a map.
    return shared->close();
  }
  const auto mapping = map_file(offset + first, last - first, Access::overwrite);
  window.read_bytes(first, last - first, mapping->data());
  mapping->close();
}

/// True where the host fills and copies on all cores. A backend would use one.
bool RawBuffer::is_written_by_host() const { return file_ || is_pooled(*state_->device, bytes_); }

void RawBuffer::fill_bytes(const void* pattern, std::size_t pattern_bytes) const {
  if (bytes_ == 0) return;
  const std::span pattern_span(static_cast<const std::byte*>(pattern), pattern_bytes);
  if (!is_written_by_host()) return state_->memory->fill(pattern_span);
  fill_in_parallel(map_as<std::byte>(Access::overwrite), pattern_span);
}

void RawBuffer::read_bytes(std::size_t offset, std::size_t bytes, void* destination) const {
  if (bytes == 0) return;
  if (file_) {
    std::memcpy(destination, map_file(offset, bytes, Access::read)->data(), bytes);
    return;
  }
  state_->memory->read(offset, bytes, destination);
}

void RawBuffer::write_bytes(std::size_t offset, std::size_t bytes, const void* source_buffer) const {
  if (bytes == 0) return;
  if (file_) {
    std::memcpy(map_file(offset, bytes, Access::overwrite)->data(), source_buffer, bytes);
    return;
  }
  state_->memory->write(offset, bytes, source_buffer);
}

void RawBuffer::copy_bytes(const RawBuffer& source_buffer, std::size_t offset, std::size_t bytes) const {
  if (bytes == 0 || (state_ && state_ == source_buffer.state_)) return;
  if (is_written_by_host()) {
    const auto source = source_buffer.map_as<const std::byte>(Access::read);
    const auto destination = map_as<std::byte>(Access::update);
    return copy_in_parallel(source.get_bytes(offset, bytes), destination.get_writable_bytes(offset, bytes));
  }
  state_->memory->copy_from(*source_buffer.state_->memory, offset, bytes);
}

std::shared_ptr<Mapping> RawBuffer::map_file(std::size_t offset, std::size_t bytes, Access access) const {
  return std::make_shared<Mapping>(file_, file_->get_size_bytes() - bytes_ + offset, bytes,
                                   access != Access::read);
}

std::shared_ptr<void> RawBuffer::map_bytes(Access access) const {
  if (bytes_ == 0) return {};
  if (state_->device->info.shares_host_memory)
    return {state_->memory->map(access), [state = state_](void* address) { state->memory->unmap(address); }};
  // A driver would pin as much host memory as it maps, which takes ten times as long as the transfer.
  auto copy = allocate_host_memory(state_->device->pages, bytes_);
  if (access != Access::overwrite) read_bytes(0, bytes_, copy.get());
  if (access == Access::read) return copy;
  return {copy.get(), [copy, state = state_, bytes = bytes_](void* address) {
            try {
              state->memory->write(0, bytes, address);
            } catch (const DeviceError&) {
              state->device->deferred_error = std::current_exception();
            }
          }};
}

}  // namespace thalweg
