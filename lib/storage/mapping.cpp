#include "storage/mapping.hpp"

#include <algorithm>
#include <utility>

#include "platform/parallel.hpp"

namespace thalweg {
namespace {

constexpr std::size_t mapped_page_bytes = std::size_t{1} << Mapping::page_bits;

}  // namespace

Mapping::Mapping(std::shared_ptr<ScratchFile> file, std::size_t offset, std::size_t bytes, bool is_writable)
    : file_(std::move(file)), scratch_(file_->get_scratch()), file_offset_(offset) {
  const std::size_t first_offset = offset - offset % mapped_page_bytes;
  const std::size_t end_offset = offset + bytes + -(offset + bytes) % mapped_page_bytes;
  try {
    handle_.emplace(file_->get_path(),
                    is_writable ? FileHandle::Mode::read_write : FileHandle::Mode::read_only);
    handle_->invalidate_network_cache();
    verify_file_size();
    // Only whole large pages are mapped as such. A part of one takes a fault for each small page that is
    // written.
    map_.emplace(*handle_, first_offset, std::min(end_offset, file_->get_size_bytes()) - first_offset,
                 is_writable, scratch_.is_damaged_);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory)
      scratch_.throw_file_error("map a scratch file", error.code());
    scratch_.is_damaged_ = true;
  }
  if (scratch_.is_damaged_) scratch_.throw_damage_error();
  const auto pages = map_->get_pages();
  first_page_ = pages.data();
  data_ = first_page_ + (offset - first_offset);
  is_page_touched_ = std::vector<std::atomic<bool>>(pages.size() / mapped_page_bytes + 1);
}

Mapping::~Mapping() { std::ignore = unmap_file(); }

void Mapping::close() {
  if (const auto error_code = unmap_file()) scratch_.throw_file_error("write a scratch file", error_code);
  if (scratch_.is_damaged_) scratch_.throw_damage_error();
}

void Mapping::verify_file_size() const {
  if (handle_->get_size() != file_->get_size_bytes()) scratch_.is_damaged_ = true;
}

std::error_code Mapping::unmap_file() {
  if (!map_) return {};
  {
    const std::scoped_lock lock(scratch_.mutex_);
    if (scratch_.touched_mappings_.erase(this) > 0)
      scratch_.touched_page_count_ -= std::count(is_page_touched_.begin(), is_page_touched_.end(), true);
  }
  map_.reset();
  verify_file_size();
  return handle_->close();
}

void Mapping::touch(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(address);
  for (std::size_t offset = 0; offset < bytes; offset += mapped_page_bytes) touch(first + offset);
  if (bytes > 0) touch(first + bytes - 1);
}

void Mapping::add_touched_page(std::size_t page_index) {
  const std::scoped_lock lock(scratch_.mutex_);
  if (is_page_touched_[page_index]) return;
  // Dropping all pages at once also drops those that an old reference has faulted in again without touch().
  if (scratch_.touched_page_count_ >= scratch_.memory_budget_bytes_ / mapped_page_bytes)
    scratch_.drop_pages();
  is_page_touched_[page_index] = true;
  scratch_.touched_mappings_.insert(this);
  ++scratch_.touched_page_count_;
}

void Mapping::drop_pages() {
  for (auto& is_touched : is_page_touched_) is_touched.store(false, std::memory_order_relaxed);
  map_->drop_resident_pages();
}

void Mapping::prepare_writes(std::size_t first, std::size_t last) const {
  constexpr std::size_t small_page_bytes = 4096;
  const bool is_first_write = !handle_->has_data_at(file_offset_ + (first + last) / 2);
  const std::size_t begin = data_ - first_page_ + first;
  const std::size_t end = begin + (last - first);
  parallel_for_each(static_cast<std::int64_t>((end - 1) / mapped_page_bytes - begin / mapped_page_bytes + 1),
                    [&](std::size_t i) {
                      const std::size_t page = (begin / mapped_page_bytes + i) * mapped_page_bytes;
                      const std::size_t start = std::max(page, begin + -begin % small_page_bytes);
                      const std::size_t stop =
                          std::min(page + mapped_page_bytes, end - end % small_page_bytes);
                      // Where the system has no large pages, this must not mark unchanged ones for writing.
                      if (start < stop)
                        MemoryMap::populate_for_writing(
                            {first_page_ + start, is_first_write ? stop - start : small_page_bytes});
                    });
}

}  // namespace thalweg
