#pragma once

#include "execution/sweep_activity.hpp"
#include "execution/sweep_types.h"

namespace thalweg {
namespace detail {

/// The arguments that kernels/execution/sweep.cl takes between the shape and the epoch.
struct SweepState {
  Buffer<SweepCounters> counters;
  Buffer<std::uint32_t> worklist;
  std::uint32_t worklist_mask = 0;
  Buffer<std::uint32_t> inbox_states;
  Buffer<std::uint32_t> inboxes;
  Buffer<std::uint32_t> queues;  ///< Empty on a GPU.
  RawBuffer pending_counts;
  Buffer<std::uint8_t> started;
  Buffer<std::uint32_t> slots;  ///< Empty if the transients are dense.
  Buffer<std::uint64_t> margins;
  Buffer<std::uint64_t> transients;
};

using SweepLauncher = std::function<void(const Kernel&, const Launch&, const SweepState&)>;

/// Runs rounds until no block of the tile is listed.
SweepTileResult sweep_tile(const GridContext& tile, const KernelSpec& spec, const SweepVisit& visit,
                           const Grid<std::uint8_t>& epochs, const Grid<std::uint8_t>& successors,
                           const Progress& progress, const SweepLauncher& launcher);

template <class Transient>
struct SweepTask {
  template <class... Arguments>
  SweepTileResult operator()(const GridContext& tile, const KernelSpec& spec, const SweepVisit& visit,
                             const Progress& progress, const Grid<std::uint8_t>& epochs,
                             const Grid<std::uint8_t>& predecessors, const Grid<std::uint8_t>& successors,
                             const Arguments&... arguments) const {
    return sweep_tile(tile, spec, visit, epochs, successors, progress,
                      [&](const Kernel& kernel, const Launch& launch, const SweepState& state) {
                        kernel(launch, tile.shape(), state.counters, state.worklist, state.worklist_mask,
                               state.inbox_states, state.inboxes, state.queues, state.pending_counts,
                               state.started, state.slots, state.margins,
                               Buffer<Transient>(as_untyped(state.transients)), visit.epoch, epochs,
                               predecessors, successors, arguments...);
                      });
  }
};

}  // namespace detail

/// Runs a kernel made from kernels/execution/sweep.cl, which visits each cell once, after its predecessors.
///
/// The grid is divided into square blocks, which pass through a worklist. A work-group takes a block and
/// visits every cell that it can; a CPU visits several blocks at once. Dependencies that cross a block's
/// border become messages, which list the receiving block again. A cell gathers from its predecessors in a
/// fixed order, so no result depends on the schedule.
///
/// A *round* is one launch, which takes the blocks that were listed before it. Where work-groups can see each
/// other's results, it also takes some that it lists itself, so that a river does not wait for a new round at
/// each border.
///
/// A tiled job does the same inside each tile, and goes down and up the DEM to the tiles with active blocks.
/// A cell counts as finished only under the epoch of an earlier visit, so that a visit can be repeated, or
/// run concurrently with its neighbour's.
///
/// `Transient` is the kernel's SWEEP_TRANSIENT; see sweep_transients.cl. Returns the total that SWEEP_FINISH
/// adds to.
template <class Transient, class... Arguments>
std::uint64_t run_sweep(const GridContext& context, const KernelSpec& kernel, const SweepOrder& order,
                        const Progress& progress, const Arguments&... arguments) {
  detail::SweepActivity activity(context, kernel.program, order, sizeof(Transient) / sizeof(std::uint64_t));
  const auto is_active = [&](RowRange rows) { return activity.is_active(rows); };
  visit_tiles_until_stable(context, activity.get_passes(), is_active, [&](std::span<const RowRange> tiles) {
    activity.begin_visits();
    run_tasks<detail::SweepTask<Transient>{}>(
        context, tiles, 1,
        [&](std::size_t i) {
          return std::tuple(kernel, activity.plan_visit(tiles[i]),
                            activity.get_tile_progress(progress, tiles[i]), read_write(activity.get_epochs()),
                            order.predecessors, order.successors, arguments...);
        },
        [&](std::size_t i, detail::SweepTileResult result) {
          activity.record_result(tiles[i], std::move(result));
        });
    activity.apply_results();
    activity.get_tile_progress(progress, {})(0);
  });
  activity.check_complete();
  return activity.get_total();
}

}  // namespace thalweg
