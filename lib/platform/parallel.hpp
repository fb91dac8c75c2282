#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace thalweg {

/// Calls `work(first, last)` on the host's cores, for ranges [first, last) that partition [0, count).
void parallel_for_ranges(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& work);

/// Calls `work(i)` on the host's cores, for each i in [0, count).
template <class Work>
void parallel_for_each(std::int64_t count, const Work& work) {
  parallel_for_ranges(count, [&](std::int64_t first, std::int64_t last) {
    for (auto i = first; i < last; ++i) work(i);
  });
}

/// Calls `work(offset, part_size)` on the host's cores, for consecutive parts of [0, size). Only the last is
/// shorter than `max_part_size`.
template <class Work>
void parallel_for_parts(std::size_t size, std::size_t max_part_size, const Work& work) {
  parallel_for_each(
      static_cast<std::int64_t>((size + max_part_size - 1) / max_part_size),
      [&](std::size_t i) { work(i * max_part_size, std::min(max_part_size, size - i * max_part_size)); });
}

}  // namespace thalweg
