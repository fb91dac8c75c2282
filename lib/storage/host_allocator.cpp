#include "storage/host_allocator.hpp"

#include <new>

namespace thalweg {

HostAllocation HostAllocator::allocate(std::size_t bytes) const {
  if (scratch && bytes >> Mapping::page_bits > 0) {
    const auto file = std::make_shared<Mapping>(scratch->create_file(bytes), 0, bytes, true);
    return {{file, file->data()}, file.get()};
  }
  auto reservation = reserve_bytes(bytes);
  // The heap would keep freed memory from the grids, and fault new memory in by small pages.
  if (page_pool && !scratch && bytes >= PagePool::page_bytes / 2) {
    auto pages = page_pool->allocate(bytes);
    if (!pages) throw std::bad_alloc();
    return {{pages.get(), [pages, reservation](void* /*address*/) {}}};
  }
  void* memory = operator new(bytes);
  prefer_huge_pages(memory, bytes);
  return {{memory, [reservation](void* address) { operator delete(address); }}};
}

std::shared_ptr<void> HostAllocator::reserve_bytes(std::size_t bytes) const {
  return page_pool ? page_pool->reserve_bytes(bytes) : nullptr;
}

}  // namespace thalweg
