#pragma once

#include <compare>
#include <iterator>
#include <memory>
#include <span>

#include "storage/mapping.hpp"

namespace thalweg {

/// A host view of an array. If the array is file-backed, each page that is accessed counts against the job's
/// memory budget, so keep no pointer into it for longer than it takes to process one row or one reach.
template <class T>
class HostView {
 public:
  class Iterator;

  HostView() = default;
  /// `owner` keeps the memory alive. `mapping` is null unless the array is file-backed.
  HostView(T* data, std::size_t count, std::shared_ptr<void> owner = {}, Mapping* mapping = nullptr)
      : data_(data), size_(count), mapping_(mapping), owner_(std::move(owner)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  T& operator[](std::size_t index) const { return *Iterator(data_ + index, mapping_); }
  /// Prefetches an element that is needed soon.
  void prefetch([[maybe_unused]] std::size_t index) const {
#ifdef __GNUC__
    __builtin_prefetch(data_ + index);
    __builtin_prefetch(reinterpret_cast<const char*>(data_ + index + 1) - 1);
#endif
  }
  [[nodiscard]] T& back() const { return (*this)[size_ - 1]; }
  [[nodiscard]] Iterator begin() const { return {data_, mapping_}; }
  [[nodiscard]] Iterator end() const { return {data_ + size_, mapping_}; }

  [[nodiscard]] std::span<T> subspan(std::size_t first, std::size_t count) const {
    if (mapping_ != nullptr) mapping_->touch(data_ + first, count * sizeof(T));
    return {data_ + first, count};
  }
  /// Only for code that never runs in tiles: it counts every page at once.
  [[nodiscard]] std::span<T> as_span() const { return subspan(0, size_); }

  /// The bytes of `count` elements from `first`. They are valid while this view exists.
  [[nodiscard]] HostView<const std::byte> get_bytes(std::size_t first, std::size_t count) const {
    return {reinterpret_cast<const std::byte*>(data_ + first), count * sizeof(T), {}, mapping_};
  }
  [[nodiscard]] HostView<std::byte> get_writable_bytes(std::size_t first, std::size_t count) const {
    return {reinterpret_cast<std::byte*>(data_ + first), count * sizeof(T), {}, mapping_};
  }

  /// Calls `work(first, values)` for consecutive chunks of about one page.
  template <class Work>
  void for_each_chunk(const Work& work) const {
    const std::size_t chunk_size =
        mapping_ != nullptr ? (std::size_t{1} << Mapping::page_bits) / sizeof(T) : size_;
    for (std::size_t first = 0; first < size_; first += chunk_size)
      work(first, subspan(first, std::min(chunk_size, size_ - first)));
  }

 protected:
  void set_size(std::size_t count) { size_ = count; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  Mapping* mapping_ = nullptr;
  std::shared_ptr<void> owner_;
};

template <class T>
class HostView<T>::Iterator {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_cv_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;
  // NOLINTEND(readability-identifier-naming)

  Iterator() = default;
  Iterator(T* current, Mapping* mapping) : current_(current), mapping_(mapping) {}

  T& operator*() const {
    if (mapping_ != nullptr) [[unlikely]]
      mapping_->touch(current_);
    return *current_;
  }
  T* operator->() const { return &**this; }
  T& operator[](difference_type offset) const { return *(*this + offset); }

  Iterator& operator+=(difference_type offset) {
    current_ += offset;
    return *this;
  }
  Iterator& operator-=(difference_type offset) { return *this += -offset; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return {current_++, mapping_}; }
  Iterator operator--(int) { return {current_--, mapping_}; }
  friend Iterator operator+(Iterator iterator, difference_type offset) { return iterator += offset; }
  friend Iterator operator+(difference_type offset, Iterator iterator) { return iterator += offset; }
  friend Iterator operator-(Iterator iterator, difference_type offset) { return iterator -= offset; }
  friend difference_type operator-(const Iterator& a, const Iterator& b) { return a.current_ - b.current_; }
  bool operator==(const Iterator& other) const { return current_ == other.current_; }
  auto operator<=>(const Iterator& other) const { return current_ <=> other.current_; }

 private:
  T* current_ = nullptr;
  Mapping* mapping_ = nullptr;
};

}  // namespace thalweg
