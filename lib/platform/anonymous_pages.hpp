// Allocates memory in whole huge pages. Every size is a multiple of huge_page_bytes.
#pragma once

#include <cstddef>

namespace thalweg {

/// Whether single pages of an allocation can be remapped and unmapped.
#ifdef __linux__
constexpr bool can_remap_pages = true;
#else
constexpr bool can_remap_pages = false;
#endif

/// Returns memory that is aligned to a huge page, or null if the system has none left.
[[nodiscard]] std::byte* map_anonymous_pages(std::size_t bytes);

/// Frees an allocation or, if can_remap_pages, any of its pages.
void unmap_anonymous_pages(std::byte* pages, std::size_t bytes);

/// Moves one page over the page at `destination`, without copying or clearing it. Returns false on failure.
[[nodiscard]] bool remap_anonymous_page(std::byte* source, std::byte* destination);

}  // namespace thalweg
