#pragma once

#include <cstddef>
#include <vector>

namespace thalweg {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Asks the system to back this memory with huge pages, where it has them.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Returns an empty vector with capacity for `count`, on huge pages. Faulting in a long vector by small pages
/// can cost more than computing its values.
template <class T>
std::vector<T> make_reserved_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  return values;
}

/// Like make_reserved_vector(), with `count` value-initialised elements.
template <class T>
std::vector<T> make_sized_vector(std::size_t count) {
  auto values = make_reserved_vector<T>(count);
  values.resize(count);
  return values;
}

}  // namespace thalweg
