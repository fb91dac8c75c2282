#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>

#include "device/opencl_type_name.hpp"

namespace thalweg {

namespace detail {
struct KernelState;
}

class RawBuffer;

/// The work-item counts of one launch, along x and y. They are rounded up to whole work-groups, so kernels
/// check their bounds. A driver may compile a kernel once for each `group_size`.
struct Launch {
  std::array<std::size_t, 2> item_counts{1, 1};
  std::array<std::size_t, 2> group_size{1, 1};
  /// True if the kernel uses global ids alone, so that `group` may shrink to the device's limits.
  bool group_is_hint = false;
};

/// A compiled kernel. Calling it enqueues a launch. Arguments are buffers, scalars, or structs from the `.h`
/// files under kernels/. An empty buffer arrives as a null pointer.
///
/// With THALWEG_CHECK_KERNEL_ARGUMENTS in the environment, as in all tests, a launch on the built-in device
/// or PoCL throws std::logic_error unless the arguments' types are those of the kernel's parameters.
class Kernel {
 public:
  struct Argument {
    const RawBuffer* buffer;  ///< Null for a value.
    const void* value;
    std::size_t value_bytes;
    /// The OpenCL name of the value's type, or of the buffer's element type. Null for an untyped buffer.
    std::string (*get_type_name)();
  };

  explicit Kernel(std::shared_ptr<detail::KernelState> state) : state_(std::move(state)) {}

  template <class... Arguments>
  void operator()(const Launch& launch, const Arguments&... arguments) const {
    enqueue(launch, {describe_argument(arguments)...});
  }

  /// Returns the maximum size of a one-dimensional work-group of this kernel on its device.
  [[nodiscard]] std::size_t get_max_group_size() const;

 private:
  template <class T>
  static Argument describe_argument(const T& argument) {
    if constexpr (std::is_same_v<RawBuffer, T>) {
      return {&argument, nullptr, 0, nullptr};
    } else if constexpr (std::is_base_of_v<RawBuffer, T>) {
      return {&argument, nullptr, 0, get_opencl_type_name<typename T::Element>};
    } else {
      static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool> && !std::is_pointer_v<T>);
      return {nullptr, &argument, sizeof(T), get_opencl_type_name<T>};
    }
  }

  [[nodiscard]] std::array<std::size_t, 2> choose_group_size(const Launch& launch) const;
  void enqueue(const Launch& launch, std::initializer_list<Argument> arguments) const;

  std::shared_ptr<detail::KernelState> state_;
};

}  // namespace thalweg
