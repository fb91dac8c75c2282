#include "platform/anonymous_pages.hpp"

#include <cstdint>
#include <new>

#include "platform/huge_pages.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace thalweg {

#ifdef __linux__

std::byte* map_anonymous_pages(std::size_t bytes) {
  // mmap aligns only to a small page, so this maps one extra huge page and unmaps the excess at both ends.
  void* mapping =
      mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const std::size_t misalignment = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page_bytes;
  std::byte* pages = static_cast<std::byte*>(mapping) + misalignment;
  if (misalignment > 0) munmap(mapping, misalignment);
  munmap(pages + bytes, huge_page_bytes - misalignment);
  prefer_huge_pages(pages, bytes);
  return pages;
}

void unmap_anonymous_pages(std::byte* pages, std::size_t bytes) { munmap(pages, bytes); }

bool remap_anonymous_page(std::byte* source, std::byte* destination) {
  return mremap(source, huge_page_bytes, huge_page_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, destination) !=
         MAP_FAILED;
}

#else

std::byte* map_anonymous_pages(std::size_t bytes) {
  return static_cast<std::byte*>(::operator new (bytes, std::align_val_t{huge_page_bytes}, std::nothrow));
}

void unmap_anonymous_pages(std::byte* pages, std::size_t /*bytes*/) {
  ::operator delete (pages, std::align_val_t{huge_page_bytes});
}

bool remap_anonymous_page(std::byte* /*source*/, std::byte* /*destination*/) { return false; }

#endif

}  // namespace thalweg
