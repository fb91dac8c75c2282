#pragma once

#include <typeinfo>
#include <variant>

#include "execution/archive.hpp"
#include "execution/row_tile.hpp"

// A task is a function `Work(tile's context, arguments...)` on one tile. A job in memory calls it once, a
// tiled job calls it for each tile in turn, and a job on a cluster sends it to the workers. It must be
// idempotent, because it runs again if a worker dies during it.

namespace thalweg {
namespace detail {

template <auto Work, class Arguments>
auto run_on_tile(const GridContext& full_grid, RowRange rows, int halo, const Arguments& arguments) {
  RowTile tile(full_grid, rows, halo);
  auto result = std::apply(
      [&](const auto&... argument) { return Work(tile.context(), tile.bind_argument(argument)...); },
      arguments);
  tile.finish();
  return result;
}

using TaskServer = void (*)(const GridContext&, RowRange, int, ArchiveReader&, ArchiveWriter&);
/// Registers `server` so that workers can find it by `name`. Returns `name`.
const char* register_task(const char* name, TaskServer server);

template <auto Work, class Arguments>
struct TaskRegistration {
  static void serve(const GridContext& full_grid, RowRange rows, int halo, ArchiveReader& task,
                    ArchiveWriter& result) {
    result.put(run_on_tile<Work>(full_grid, rows, halo, task.get<Arguments>()));
  }
  static inline const char* const name = register_task(typeid(TaskRegistration).name(), serve);
};

/// Writes a file for each task, has the cluster serve them, and reads their results in order.
void run_on_cluster(const GridContext& context, const char* name, std::span<const RowRange> tiles, int halo,
                    const std::function<void(std::size_t, ArchiveWriter&)>& put_arguments,
                    const std::function<void(std::size_t, ArchiveReader&)>& get_result);

}  // namespace detail

/// The result of a task that only writes grids.
using NoResult = std::monostate;

/// Runs `Work` on tiles that do not overlap. `get_arguments(i)` returns a tuple for tile i, and `consume(i,
/// result)` is called in tile order. Without a cluster, each call precedes the start of the next tile.
template <auto Work, class GetArguments, class Consume>
void run_tasks(const GridContext& context, std::span<const RowRange> tiles, int halo,
               const GetArguments& get_arguments, const Consume& consume) {
  using Arguments = std::invoke_result_t<GetArguments, std::size_t>;
  using Result = decltype(detail::run_on_tile<Work>(context, {}, halo, get_arguments(0)));
  const Tiling* tiling = context.tiling();
  if (tiling != nullptr && tiling->cluster) {
    return detail::run_on_cluster(
        context, detail::TaskRegistration<Work, Arguments>::name, tiles, halo,
        [&](std::size_t i, ArchiveWriter& task) { task.put(get_arguments(i)); },
        [&](std::size_t i, ArchiveReader& result) { consume(i, result.get<Result>()); });
  }
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    consume(i, detail::run_on_tile<Work>(context, tiles[i], halo, get_arguments(i)));
  }
  if (tiling != nullptr && tiles.size() > 1) context.device().trim();
}

/// Runs `Work` on every tile, with the same arguments.
template <auto Work, class Consume, class... Arguments>
void run_on_all_tiles(const GridContext& context, int halo, const Consume& consume,
                      const Arguments&... arguments) {
  run_tasks<Work>(
      context, split_into_tiles(context), halo,
      [&](std::size_t /*tile_index*/) { return std::tuple(arguments...); },
      [&](std::size_t /*tile_index*/, auto result) { consume(std::move(result)); });
}

/// The worker's side: runs the task in `task_file`, and writes the result to a file beside it.
void serve_task(const Device& device, const std::filesystem::path& task_file);

}  // namespace thalweg
