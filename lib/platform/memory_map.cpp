#include "platform/memory_map.hpp"

#include <cerrno>
#include <cstdint>

#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <sys/mman.h>
#endif

namespace thalweg {

#ifndef _WIN32

MemoryMap::MemoryMap(const FileHandle& file, std::size_t offset, std::size_t bytes, bool is_writable,
                     std::atomic<bool>& has_faulted) {
  void* address = mmap(nullptr, bytes, is_writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                       file.get_descriptor(), static_cast<off_t>(offset));
  if (address == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  pages_ = {static_cast<std::byte*>(address), bytes};
  guard_.emplace(pages_, has_faulted);
#ifdef __linux__
  madvise(pages_.data(), pages_.size(), MADV_HUGEPAGE);
#endif
}

MemoryMap::~MemoryMap() {
  guard_.reset();  // Another thread may map these addresses as soon as they are unmapped.
  munmap(pages_.data(), pages_.size());
}

void MemoryMap::drop_resident_pages() const { madvise(pages_.data(), pages_.size(), MADV_DONTNEED); }

#else

MemoryMap::MemoryMap(const FileHandle& file, std::size_t offset, std::size_t bytes, bool is_writable,
                     std::atomic<bool>& /*has_faulted*/) {
  const HANDLE section = CreateFileMappingW(file.get_descriptor(), nullptr,
                                            is_writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, nullptr);
  if (section == nullptr) throw std::system_error(get_last_error());
  void* address =
      MapViewOfFile(section, is_writable ? FILE_MAP_WRITE : FILE_MAP_READ,
                    static_cast<DWORD>(std::uint64_t{offset} >> 32), static_cast<DWORD>(offset), bytes);
  const auto error_code = get_last_error();
  CloseHandle(section);  // The view keeps a reference.
  if (address == nullptr) throw std::system_error(error_code);
  pages_ = {static_cast<std::byte*>(address), bytes};
}

MemoryMap::~MemoryMap() { UnmapViewOfFile(pages_.data()); }

// Unlocking pages that are not locked removes them from the working set.
void MemoryMap::drop_resident_pages() const { VirtualUnlock(pages_.data(), pages_.size()); }

#endif

void MemoryMap::populate_for_writing([[maybe_unused]] std::span<std::byte> pages) {
#ifdef __linux__
  constexpr int populate_write_advice = 23;  // The headers of glibc 2.28 lack MADV_POPULATE_WRITE.
  madvise(pages.data(), pages.size(), populate_write_advice);
#endif
}

}  // namespace thalweg
