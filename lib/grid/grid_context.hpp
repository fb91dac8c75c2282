#pragma once

#include <vector>

#include "grid/grid.hpp"
#include "platform/parallel.hpp"
#include "storage/spillable_vector.hpp"

namespace thalweg {

struct Tiling;

inline Spacing make_rectangular_spacing(float dx, float dy) { return {dx, dy, dx * dy, 0}; }

/// What every grid of one DEM shares: the shape, the cell sizes on the ground, the device, and how the work
/// is divided into tiles.
class GridContext {
 public:
  /// `spacing_table` holds shape.spacing_block_count() entries for each row.
  GridContext(Device device, const Shape& shape, std::vector<Spacing> spacing_table);
  /// For cells that all have one size.
  GridContext(const Device& device, const Shape& shape, const Spacing& spacing);

  /// Adopts the file-backed spacing table of a tiled job, which another process wrote.
  GridContext(Device device, const Shape& shape, const Buffer<Spacing>& file_backed_table);

  /// Returns the same context for a tiled job, whose device must have scratch storage. Null changes nothing.
  [[nodiscard]] GridContext with_tiling(std::shared_ptr<const Tiling> tiling) const;
  /// Returns the context of one tile of a tiled job. Grids created from it are in memory.
  [[nodiscard]] GridContext make_window(const Shape& tile) const;

  [[nodiscard]] const Device& device() const { return device_; }
  /// Null for a job in memory, and inside a tile.
  [[nodiscard]] const Tiling* tiling() const { return tiling_.get(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The spacing table on the device, for get_spacing() in kernels.
  [[nodiscard]] const Buffer<Spacing>& spacings() const { return spacings_; }
  [[nodiscard]] const std::vector<Spacing>& spacing_table() const { return *table_; }

  [[nodiscard]] const Spacing& get_spacing(int x, int y) const {
    return (
        *table_)[static_cast<std::size_t>(y) * shape_.spacing_block_count() + (x >> shape_.spacing_shift)];
  }
  [[nodiscard]] const Spacing& get_central_spacing() const {
    return get_spacing(shape_.column_count / 2, shape_.row_count / 2);
  }
  [[nodiscard]] double get_max_cell_area() const;
  /// Ground metres in a short step of (columns, rows) from cell (x, y).
  [[nodiscard]] double get_distance(int x, int y, double columns, double rows) const;

  template <class T>
  [[nodiscard]] Grid<T> make_grid() const {
    return {device_, shape_};
  }
  template <class T>
  [[nodiscard]] Grid<T> make_grid(const T& value) const {
    return {device_, shape_, value};
  }
  template <class T>
  [[nodiscard]] SpillableVector<T> make_vector(std::size_t count = 0, const T& value = T{}) const {
    return SpillableVector<T>(device_.get_host_allocator(), count, value);
  }
  /// Returns a vector of `value(i)`, computed on the host's cores.
  template <class Function>
  [[nodiscard]] auto generate_vector(std::size_t count, const Function& value) const {
    auto values = make_vector<std::invoke_result_t<Function, std::size_t>>();
    values.resize_for_overwrite(count);
    parallel_for_each(std::ssize(values), [&](std::size_t i) { values[i] = value(i); });
    return values;
  }

 private:
  Device device_;
  Shape shape_;
  std::shared_ptr<const Tiling> tiling_;
  std::shared_ptr<const std::vector<Spacing>> table_;
  Buffer<Spacing> spacings_;
};

}  // namespace thalweg
