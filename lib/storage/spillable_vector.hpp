#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "platform/huge_pages.hpp"
#include "storage/byte_ranges.hpp"
#include "storage/host_allocator.hpp"
#include "storage/host_view.hpp"

namespace thalweg {

/// A host vector whose length grows with the DEM, such as its pits or its channel cells. In a tiled job it
/// moves to a scratch file once it reaches one huge page. In a job in memory it counts against the memory
/// budget.
template <class T>
class SpillableVector : public HostView<T> {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t));

 public:
  SpillableVector() = default;
  explicit SpillableVector(const HostAllocator& allocator, std::size_t count = 0, const T& value = T{})
      : allocator_(allocator) {
    resize(count, value);
  }
  explicit SpillableVector(std::vector<T> values) { append(std::move(values)); }

  SpillableVector(const SpillableVector& other) : HostView<T>(), allocator_(other.allocator_) {
    reserve(other.size());
    this->set_size(other.size());
    copy_in_parallel(other.get_bytes(0, other.size()), this->get_writable_bytes(0, other.size()));
  }
  SpillableVector(SpillableVector&& other) noexcept { swap(other); }
  SpillableVector& operator=(SpillableVector other) noexcept {
    swap(other);
    return *this;
  }
  ~SpillableVector() = default;

  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    const HostView<T> reallocated = allocate(count);
    copy_in_parallel(this->get_bytes(0, this->size()), reallocated.get_writable_bytes(0, this->size()));
    view() = reallocated;
    capacity_ = count;
  }

  /// New elements are uninitialised.
  void resize_for_overwrite(std::size_t count) {
    if (count > capacity_) reserve(std::max(count, 2 * capacity_));
    this->set_size(count);
  }

  void resize(std::size_t count, const T& value = T{}) {
    const std::size_t old_count = std::min(this->size(), count);
    resize_for_overwrite(count);
    if (count > old_count)
      fill_in_parallel(this->get_writable_bytes(old_count, count - old_count),
                       {reinterpret_cast<const std::byte*>(&value), sizeof(T)});
  }

  void push_back(T value) {
    resize_for_overwrite(this->size() + 1);
    this->back() = value;
  }

  void append(std::span<const T> values) {
    resize_for_overwrite(this->size() + values.size());
    copy_in_parallel({reinterpret_cast<const std::byte*>(values.data()), values.size_bytes()},
                     this->get_writable_bytes(this->size() - values.size(), values.size()));
  }
  void append(std::vector<T>&& values) {
    if (allocator_.scratch || !this->empty()) return append(std::span<const T>(values));
    auto reservation = allocator_.reserve_bytes(values.size() * sizeof(T));
    const auto owner = std::make_shared<std::pair<std::vector<T>, std::shared_ptr<void>>>(
        std::move(values), std::move(reservation));
    view() = {owner->first.data(), capacity_ = owner->first.size(), owner};
  }

  template <class Predicate>
  void erase_if(const Predicate& predicate) {
    this->set_size(std::remove_if(this->begin(), this->end(), predicate) - this->begin());
  }

 private:
  HostView<T>& view() { return *this; }

  [[nodiscard]] HostView<T> allocate(std::size_t count) const {
    const HostAllocation memory = allocator_.allocate(count * sizeof(T));
    return {static_cast<T*>(memory.owner.get()), this->size(), memory.owner, memory.mapping};
  }

  void swap(SpillableVector& other) noexcept {
    std::swap(view(), other.view());
    std::swap(allocator_, other.allocator_);
    std::swap(capacity_, other.capacity_);
  }

  HostAllocator allocator_;
  std::size_t capacity_ = 0;
};

}  // namespace thalweg
