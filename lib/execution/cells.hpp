#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "execution/tasks.hpp"

// Launchers that run a kernel over a DEM, in memory or in tiles. Mark the grids that the kernel writes with
// read_write() or write_only().

namespace thalweg {

struct KernelSpec;

/// An OpenCL program: its root file under kernels/, and its build options, such as "-DA=1 -DB".
struct Program {
  std::string file;
  std::string defines;

  [[nodiscard]] KernelSpec kernel(std::string name, int halo = 1) const;
};

/// Identifies a kernel on any device, so that a task can name it to a worker.
struct KernelSpec {
  Program program;
  std::string name;
  int halo = 1;  ///< How many rows away from a cell the kernel reads; at least 1.
};

inline KernelSpec Program::kernel(std::string name, int halo) const {
  return {*this, std::move(name), std::max(halo, 1)};
}

inline Kernel load_kernel(const GridContext& context, const KernelSpec& kernel) {
  return context.device().load_kernel(kernel.program.file, kernel.name, kernel.program.defines);
}

/// Items that a kernel appended, in no fixed order.
template <class T>
struct DeviceList {
  Buffer<T> items;
  std::uint32_t count = 0;

  [[nodiscard]] std::vector<T> read() const { return items.read_first(count); }
};

/// Calls `launch(items, capacity, counter)` for a kernel that counts every item but stores only the first
/// `capacity`, and calls it again if `estimated_count` was too low.
template <class T, class Launcher>
DeviceList<T> collect_on_device(const Device& device, std::size_t estimated_count, const Launcher& launch) {
  const Buffer<std::uint32_t> counter(device, 1);
  for (auto capacity = static_cast<std::uint32_t>(estimated_count + 1024);;) {
    const Buffer<T> items(device, capacity);
    counter.fill(0);
    launch(items, capacity, counter);
    const std::uint32_t count = counter.read_element(0);
    if (count <= capacity) return {items, count};
    capacity = count;
  }
}

/// Launches one work-item for each interior row of a tile. The kernel's first parameter is the shape.
template <class... Arguments>
void launch_rows(const GridContext& tile, const KernelSpec& kernel, const Arguments&... arguments) {
  load_kernel(tile, kernel)(Device::make_linear_launch(tile.shape().interior_row_count()), tile.shape(),
                            arguments...);
}

/// Launches one work-item for each of `count` items in memory. The kernel's first parameter is the count.
template <class... Arguments>
void launch_items(const GridContext& tile, const KernelSpec& kernel, std::size_t count,
                  const Arguments&... arguments) {
  load_kernel(tile, kernel)(Device::make_linear_launch(count), static_cast<std::uint32_t>(count),
                            arguments...);
}

namespace detail {

/// Launches one work-group for each strip, as EACH_CELL in strips.cl expects.
struct CellTask {
  template <class... Arguments>
  NoResult operator()(const GridContext& tile, const KernelSpec& kernel,
                      const Arguments&... arguments) const {
    const Shape& shape = tile.shape();
    const bool is_cpu = tile.device().is_cpu();
    const Kernel compiled = load_kernel(tile, kernel);
    const std::size_t group_size = is_cpu ? 1 : std::min<std::size_t>(128, compiled.get_max_group_size());
    const std::size_t strip_count =
        ((shape.column_count - 1) >> std::min(shape.spacing_shift, is_cpu ? 30 : 9)) + 1;
    compiled(
        {{strip_count * group_size, static_cast<std::size_t>(shape.interior_row_count())}, {group_size, 1}},
        shape, arguments...);
    return {};
  }
};

template <class T>
struct RowTask {
  template <class... Arguments>
  std::vector<T> operator()(const GridContext& tile, const KernelSpec& kernel,
                            const Arguments&... arguments) const {
    const Buffer<T> rows(tile.device(), tile.shape().interior_row_count());
    launch_rows(tile, kernel, arguments..., rows);
    return rows.read();
  }
};

template <class T>
struct ListTask {
  template <class... Arguments>
  std::vector<T> operator()(const GridContext& tile, const KernelSpec& kernel,
                            const Arguments&... arguments) const {
    return collect_on_device<T>(
               tile.device(), tile.shape().interior_cell_count() / 24,
               [&](const auto&... list) { launch_rows(tile, kernel, arguments..., list...); })
        .read();
  }
};

}  // namespace detail

/// Runs a kernel that loops with EACH_CELL on every cell. Its first parameter is the shape.
template <class... Arguments>
void for_each_cell(const GridContext& context, const KernelSpec& kernel, const Arguments&... arguments) {
  run_on_all_tiles<detail::CellTask{}>(
      context, kernel.halo, [](NoResult /*result*/) {}, kernel, arguments...);
}

/// Like for_each_cell(). Returns the new grid that the kernel writes through its last parameter.
template <class T, class... Arguments>
Grid<T> compute_grid(const GridContext& context, const KernelSpec& kernel, const Arguments&... arguments) {
  auto result = context.make_grid<T>();
  for_each_cell(context, kernel, arguments..., write_only(result));
  return result;
}

/// Like compute_grid(), and sets the grid's padding to `padding`.
template <class T, class... Arguments>
Grid<T> compute_padded_grid(const T& padding, const GridContext& context, const KernelSpec& kernel,
                            const Arguments&... arguments) {
  auto result = context.make_grid<T>();
  for_each_cell(context, kernel, arguments..., write_only(result, padding));
  return result;
}

/// Runs a kernel on every row. Returns the value that it writes for each row through its last parameter.
template <class T, class... Arguments>
std::vector<T> reduce_rows(const GridContext& context, const KernelSpec& kernel,
                           const Arguments&... arguments) {
  std::vector<T> rows;
  run_on_all_tiles<detail::RowTask<T>{}>(
      context, kernel.halo, [&](const std::vector<T>& tile_values) { rows.append_range(tile_values); },
      kernel, arguments...);
  return rows;
}

/// Runs a kernel on every row. Returns the items that it appends through its last three parameters, which are
/// those of collect_on_device().
template <class T, class... Arguments>
SpillableVector<T> collect_items(const GridContext& context, const KernelSpec& kernel,
                                 const Arguments&... arguments) {
  auto items = context.make_vector<T>();
  run_on_all_tiles<detail::ListTask<T>{}>(
      context, kernel.halo, [&](std::vector<T> tile_values) { items.append(std::move(tile_values)); }, kernel,
      arguments...);
  return items;
}

/// Runs a kernel that updates each of `items`. Its parameters are the count, the shape, `arguments` and the
/// items. `get_row(item)` is the row around which it accesses grids for that item.
template <class T, class GetRow, class... Arguments>
void for_each_item(const GridContext& context, const KernelSpec& kernel, const HostView<T>& items,
                   const GetRow& get_row, const Arguments&... arguments) {
  visit_items_by_tile(
      context, kernel.halo, items.size(), [&](std::size_t i) { return get_row(items[i]); },
      [&](RowTile& tile, std::span<const std::uint32_t> indices) {
        const Buffer<T> tile_items =
            transform_indices(tile.context().device(), indices, [&](std::size_t i) { return items[i]; });
        launch_items(tile.context(), kernel, tile_items.size(), tile.context().shape(),
                     tile.bind_argument(arguments)..., tile_items);
        const auto results = tile_items.map_for_reading();
        parallel_for_each(std::ssize(indices), [&](std::size_t i) { items[indices[i]] = results[i]; });
      });
}

namespace detail {

/// Calls `visit(tile, indices, cells)` for each tile that contains any of the `count` cells `get_cell(i)`.
/// `cells` holds their indices in the tile.
template <class GetCell, class Visit>
void visit_cells(const GridContext& context, std::size_t count, const GetCell& get_cell, const Visit& visit) {
  visit_items_by_tile(
      context, 1, count, [&](std::size_t i) { return context.shape().get_y(get_cell(i)); },
      [&](RowTile& tile, std::span<const std::uint32_t> indices) {
        const CellIndex origin = tile.context().shape().get_origin_index();
        visit(tile, indices,
              transform_indices(tile.context().device(), indices,
                                [&](std::size_t i) -> CellIndex { return get_cell(i) - origin; }));
      });
}

}  // namespace detail

/// Calls `consume(i, value)` on the host's cores, with the grid's value in each of the `count` cells
/// `get_cell(i)`.
template <class T, class GetCell, class Consume>
void gather_cells(const GridContext& context, const Program& program, const Grid<T>& grid, std::size_t count,
                  const GetCell& get_cell, const Consume& consume) {
  detail::visit_cells(
      context, count, get_cell, [&](RowTile& tile, auto indices, const Buffer<CellIndex>& cells) {
        const Buffer<T> gathered(tile.context().device(), cells.size());
        launch_items(tile.context(), program.kernel("gather_cells"), cells.size(), cells, int{sizeof(T)},
                     as_untyped(tile.bind_argument(grid)), as_untyped(gathered));
        const auto values = gathered.map_for_reading();
        parallel_for_each(std::ssize(indices), [&](std::size_t i) { consume(indices[i], values[i]); });
      });
}

/// Sets each of the `count` distinct cells `get_cell(i)` to `get_value(i)`.
template <class T, class GetCell, class GetValue>
void scatter_cells(const GridContext& context, const Program& program, const Grid<T>& grid, std::size_t count,
                   const GetCell& get_cell, const GetValue& get_value) {
  detail::visit_cells(
      context, count, get_cell, [&](RowTile& tile, auto indices, const Buffer<CellIndex>& cells) {
        const Buffer<T> values = transform_indices(
            tile.context().device(), indices, [&](std::size_t i) { return static_cast<T>(get_value(i)); });
        launch_items(tile.context(), program.kernel("scatter_cells"), cells.size(), cells, int{sizeof(T)},
                     as_untyped(values), as_untyped(tile.bind_argument(read_write(grid))));
      });
}

}  // namespace thalweg
