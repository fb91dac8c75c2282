#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "grid/terrain.hpp"

// Serializes values between processes that run the same build of the library: a task for a worker, or a
// finished stage for a job that resumes. Grids stay in their scratch files, and are passed by name. An
// aggregate of up to twelve serializable members needs no code of its own.

namespace thalweg {
namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_specialization_of = false;
template <class... Parts, template <class...> class Template>
inline constexpr bool is_specialization_of<Template<Parts...>, Template> = true;

struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, class... Members>
constexpr std::size_t member_count() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return member_count<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

/// Returns a tuple of references to the members of an aggregate or a tuple.
template <class T>
auto tie_members(const T& value) {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define THALWEG_MEMBERS(count, ...)                \
  else if constexpr (member_count<T>() == count) { \
    const auto& [__VA_ARGS__] = value;             \
    return std::tie(__VA_ARGS__);                  \
  }
  if constexpr (is_specialization_of<T, std::tuple>) {
    return std::apply([](const auto&... parts) { return std::tie(parts...); }, value);
  }
  THALWEG_MEMBERS(1, a)
  THALWEG_MEMBERS(2, a, b)
  THALWEG_MEMBERS(3, a, b, c)
  THALWEG_MEMBERS(4, a, b, c, d)
  THALWEG_MEMBERS(5, a, b, c, d, e)
  THALWEG_MEMBERS(6, a, b, c, d, e, f)
  THALWEG_MEMBERS(7, a, b, c, d, e, f, g)
  THALWEG_MEMBERS(8, a, b, c, d, e, f, g, h)
  THALWEG_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  THALWEG_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  THALWEG_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  THALWEG_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef THALWEG_MEMBERS
}

}  // namespace detail

template <class T>
concept Archivable = std::is_trivially_copyable_v<T> || std::is_aggregate_v<T> ||
    std::is_base_of_v<RawBuffer, T> || detail::is_specialization_of<T, SpillableVector>;

/// A hash of the library file, which differs between any two builds.
const std::string& get_build_hash();

/// Writes an archive file, which gets its final name only when it is complete.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(std::filesystem::path path);
  /// Throws an Error if the file could not be written. If `is_durable`, waits until it and its grids are on
  /// the disk.
  void finish(bool is_durable = false);

  /// The scratch files of the grids written so far.
  [[nodiscard]] const std::vector<std::shared_ptr<ScratchFile>>& files() const { return files_; }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      put_bytes(&value, sizeof(T));
    } else if constexpr (std::is_base_of_v<RawBuffer, T>) {
      put_buffer(value);
      if constexpr (detail::is_specialization_of<T, Grid>) put(value.shape());
    } else if constexpr (std::is_same_v<T, GridContext>) {
      put(std::tuple(value.shape(), value.spacings()));
    } else if constexpr (detail::is_specialization_of<T, SpillableVector>) {
      put(value.size());
      value.for_each_chunk(
          [&](std::size_t /*first*/, auto chunk) { put_bytes(chunk.data(), chunk.size_bytes()); });
    } else if constexpr (std::ranges::contiguous_range<T>) {
      static_assert(std::is_trivially_copyable_v<typename T::value_type>);
      put(value.size());
      put_bytes(value.data(), value.size() * sizeof(*value.data()));
    } else if constexpr (!std::is_same_v<T, Progress>) {
      std::apply([&](const auto&... members) { (put(members), ...); }, detail::tie_members(value));
    }
  }

 private:
  void put_bytes(const void* bytes, std::size_t count);
  void put_buffer(const RawBuffer& memory);

  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  std::ofstream stream_;
  std::vector<std::shared_ptr<ScratchFile>> files_;
};

/// Reads values in the order that they were put. Throws an Error if the file is short, or a grid is missing.
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::filesystem::path& path);

  /// Must be called before any grid or vector is read.
  void set_device(const Device& device, std::shared_ptr<const Tiling> tiling) {
    device_ = device;
    tiling_ = std::move(tiling);
  }
  /// The scratch files of the grids read so far. The reader does not own them, so it never deletes them.
  [[nodiscard]] const std::vector<std::shared_ptr<ScratchFile>>& files() const { return files_; }

  template <class T>
  T get() {
    if constexpr (std::is_trivially_copyable_v<T>) {
      T value{};
      get_bytes(&value, sizeof(T));
      return value;
    } else if constexpr (detail::is_specialization_of<T, Grid>) {
      return T{get_buffer(), get<Shape>()};
    } else if constexpr (std::is_base_of_v<RawBuffer, T>) {
      return T(get_buffer());
    } else if constexpr (std::is_same_v<T, GridContext>) {
      return T{device_.value(), get<Shape>(), get<Buffer<Spacing>>()}.with_tiling(tiling_);
    } else if constexpr (detail::is_specialization_of<T, SpillableVector>) {
      T list(device_.value().get_host_allocator(), get<std::size_t>());
      list.for_each_chunk(
          [&](std::size_t /*first*/, auto chunk) { get_bytes(chunk.data(), chunk.size_bytes()); });
      return list;
    } else if constexpr (std::ranges::contiguous_range<T>) {
      T values(get_count(), typename T::value_type{});
      get_bytes(values.data(), values.size() * sizeof(*values.data()));
      return values;
    } else if constexpr (std::is_same_v<T, Progress>) {
      return ignore_progress;
    } else {
      return get_members<T>(std::type_identity<decltype(detail::tie_members(std::declval<T>()))>{});
    }
  }

 private:
  template <class T, class... Members>
  T get_members(std::type_identity<std::tuple<Members...>> /*types*/) {
    return T{get<std::remove_cvref_t<Members>>()...};
  }
  void get_bytes(void* bytes, std::size_t count);
  std::size_t get_count();
  RawBuffer get_buffer();
  void check_valid(bool is_valid) const;

  std::filesystem::path path_;
  std::ifstream stream_;
  std::optional<Device> device_;
  std::shared_ptr<const Tiling> tiling_;
  std::vector<std::shared_ptr<ScratchFile>> files_;
};

}  // namespace thalweg
