#include "storage/byte_ranges.hpp"

#include <algorithm>
#include <cstring>

#include "platform/huge_pages.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

/// Calls `work(offset, bytes)` for parts of about one page, each a multiple of `element_bytes`.
template <class Work>
void for_each_page(std::size_t total_bytes, std::size_t element_bytes, const Work& work) {
  const std::size_t part_bytes = huge_page_bytes - huge_page_bytes % element_bytes;
  if (total_bytes > part_bytes) return parallel_for_parts(total_bytes, part_bytes, work);
  if (total_bytes > 0) work(0, total_bytes);
}

}  // namespace

void fill_with_pattern(std::span<std::byte> destination, std::span<const std::byte> pattern) {
  // The filled part doubles until it reaches a size that stays in the first-level cache.
  const std::size_t max_copy_bytes = (4096 / pattern.size() + 1) * pattern.size();
  std::memcpy(destination.data(), pattern.data(), pattern.size());
  for (std::size_t offset = pattern.size(); offset < destination.size();) {
    const std::size_t bytes = std::min({offset, max_copy_bytes, destination.size() - offset});
    std::memcpy(&destination[offset], destination.data(), bytes);
    offset += bytes;
  }
}

void fill_in_parallel(const HostView<std::byte>& destination, std::span<const std::byte> pattern) {
  for_each_page(destination.size(), pattern.size(), [&](std::size_t offset, std::size_t bytes) {
    fill_with_pattern(destination.subspan(offset, bytes), pattern);
  });
}

void copy_in_parallel(const HostView<const std::byte>& source, const HostView<std::byte>& destination) {
  for_each_page(source.size(), 1, [&](std::size_t offset, std::size_t bytes) {
    std::memcpy(destination.subspan(offset, bytes).data(), source.subspan(offset, bytes).data(), bytes);
  });
}

}  // namespace thalweg
