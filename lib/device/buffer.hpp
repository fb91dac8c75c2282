#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "platform/huge_pages.hpp"
#include "storage/host_view.hpp"

namespace thalweg {

/// Untyped device memory. Copies share it, and it is freed with the last copy. On a device with scratch
/// storage it is *file-backed*: it lies in a scratch file, and kernels access it through windows.
class RawBuffer {
 public:
  enum class Access { read, update, overwrite };

  RawBuffer() = default;
  /// Grids pass `row_bytes`, so that a file-backed grid's second row starts on a page boundary of its file.
  /// `is_zeroed` asks for a file-backed buffer of zeros, which costs no write.
  RawBuffer(const Device& device, std::size_t bytes, std::size_t row_bytes = 0, bool is_zeroed = false);
  /// A buffer over the last `bytes` of `file`.
  RawBuffer(std::shared_ptr<ScratchFile> file, std::size_t bytes) : file_(std::move(file)), bytes_(bytes) {}

  /// A buffer of a CPU device that occupies memory only where it is touched, and is outside the memory
  /// budget.
  [[nodiscard]] static RawBuffer allocate_sparse(const Device& device, std::size_t bytes);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// Null unless the buffer is file-backed.
  [[nodiscard]] const std::shared_ptr<ScratchFile>& file() const { return file_; }

  /// Makes a range of a file-backed buffer available to kernels: as the file's own pages on a CPU, and as a
  /// copy on other devices.
  [[nodiscard]] RawBuffer open_window(const Device& device, std::size_t offset, std::size_t bytes,
                                      Access access) const;
  /// Faults in the pages of this window's bytes [first, last), which kernels are about to write.
  void prepare_writes(std::size_t first, std::size_t last) const;
  /// Closes a window that was opened at `offset`, and saves what kernels wrote to its bytes [first, last).
  void close_window(const RawBuffer& window, std::size_t offset, std::size_t first, std::size_t last) const;

 protected:
  void fill_bytes(const void* pattern, std::size_t pattern_bytes) const;
  void read_bytes(std::size_t offset, std::size_t bytes, void* destination) const;
  void write_bytes(std::size_t offset, std::size_t bytes, const void* source_buffer) const;
  void copy_bytes(const RawBuffer& source_buffer, std::size_t offset, std::size_t bytes) const;

  template <class T>
  [[nodiscard]] HostView<T> map_as(Access access) const {
    if (!file_) {
      const auto mapped = map_bytes(access);
      return {static_cast<T*>(mapped.get()), bytes_ / sizeof(T), mapped};
    }
    const auto mapping = map_file(0, bytes_, access);
    return {reinterpret_cast<T*>(mapping->data()), bytes_ / sizeof(T), mapping, mapping.get()};
  }

 private:
  friend class Kernel;
  [[nodiscard]] std::shared_ptr<void> map_bytes(Access access) const;
  [[nodiscard]] std::shared_ptr<Mapping> map_file(std::size_t offset, std::size_t bytes, Access access) const;
  [[nodiscard]] bool is_written_by_host() const;

  std::shared_ptr<detail::MemoryState> state_;
  std::shared_ptr<ScratchFile> file_;
  std::size_t bytes_ = 0;
};

/// Passes a buffer to a kernel parameter that has another element type.
inline const RawBuffer& as_untyped(const RawBuffer& buffer) { return buffer; }

/// An array on a device, initially uninitialised. Reads, writes and mappings wait for the device's queue.
template <class T>
class Buffer : public RawBuffer {
 public:
  using Element = T;

  Buffer() = default;
  explicit Buffer(RawBuffer memory) : RawBuffer(std::move(memory)) {}
  Buffer(const Device& device, std::size_t count) : RawBuffer(device, count * sizeof(T)) {}
  Buffer(const Device& device, const std::vector<T>& values) : Buffer(device, values.size()) {
    write(values);
  }
  Buffer(const Device& device, const HostView<T>& values) : Buffer(device, values.size()) {
    values.for_each_chunk([&](std::size_t first, std::span<const T> part) { write(part, first); });
  }

  [[nodiscard]] std::size_t size() const { return bytes() / sizeof(T); }
  [[nodiscard]] bool empty() const { return bytes() == 0; }

  /// sizeof(T) must be a power of two.
  void fill(const T& value) const { fill_bytes(&value, sizeof(T)); }
  void copy_from(const Buffer& other) const { copy_from(other, 0, other.size()); }
  void copy_from(const Buffer& other, std::size_t first, std::size_t last) const {
    copy_bytes(other, first * sizeof(T), (last - first) * sizeof(T));
  }
  void write(std::span<const T> values, std::size_t first = 0) const {
    write_bytes(first * sizeof(T), values.size_bytes(), values.data());
  }

  void read(std::span<T> values, std::size_t first = 0) const {
    read_bytes(first * sizeof(T), values.size_bytes(), values.data());
  }
  [[nodiscard]] std::vector<T> read_first(std::size_t count) const {
    auto values = make_sized_vector<T>(count);
    read(values);
    return values;
  }
  [[nodiscard]] std::vector<T> read() const { return read_first(size()); }
  [[nodiscard]] T read_element(std::size_t index) const {
    T value{};
    read({&value, 1}, index);
    return value;
  }

  /// Maps the contents for the host, without a copy on a CPU. No kernel may write the buffer while any view
  /// exists, nor read it while a writable view exists.
  [[nodiscard]] HostView<const T> map_for_reading() const { return map_as<const T>(Access::read); }
  [[nodiscard]] HostView<T> map_for_update() const { return map_as<T>(Access::update); }
  /// Like map_for_update(), for a caller that sets every element.
  [[nodiscard]] HostView<T> map_for_overwrite() const { return map_as<T>(Access::overwrite); }
};

}  // namespace thalweg
