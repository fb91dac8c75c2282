#include "algorithms/channels/drainage_targets.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/channels/drainage_targets.h"
#include "algorithms/drainage/depressions.hpp"
#include "algorithms/landscape_program.hpp"
#include "execution/sweep.hpp"

namespace thalweg {

DrainageTargets find_drainage_targets(const FlowField& field, const Network& network,
                                      const Progress& progress, bool with_distances) {
  const GridContext& context = field.context;
  DrainageTargets targets{context.make_grid<std::int32_t>(0)};
  // Channel cells get their own targets and no receivers, so the sweep starts from them.
  network.draw(targets.target,
               [&](std::size_t i) { return 2 * (i + 1) + (network.cells[i].left_bank == all_left ? 1 : 0); });
  targets.shores = find_shores(field, network, targets.target);
  if (with_distances) targets.distance = context.make_grid(0.0F);
  const auto receivers = context.make_grid<std::uint8_t>();
  receivers.copy_from(field.receivers);
  network.draw(receivers, [](std::size_t /*i*/) { return 0; });
  // So do shore cells, which have no left bank.
  const auto draw_shores = [&](const auto& grid, const auto& get_value) {
    if (targets.shores.empty()) return;
    scatter_cells(
        context, landscape_program, grid, targets.shores.size(),
        [&](std::size_t j) { return targets.shores[j].cell; }, get_value);
  };
  draw_shores(targets.target, [&](std::size_t j) { return 2 * (network.cells.size() + j + 1); });
  draw_shores(receivers, [](std::size_t /*j*/) { return 0; });
  const auto left_banks = targets.make_table<std::uint8_t>(
      context, network.cells.size(), [&](std::size_t i) { return network.cells[i].left_bank; },
      [](std::size_t /*j*/) { return 0; });
  run_sweep<PackedDivide>(context,
                          landscape_kernel(with_distances ? "sweep_target_distances" : "sweep_targets"),
                          {receivers, field.donors}, progress, context.spacings(), field.flow, left_banks,
                          read_write(targets.target), read_write(targets.distance));
  if (with_distances) clear_inland_water(network, targets.distance);
  resolve_channel_targets(network, targets.target, targets.shores);
  return targets;
}

Grid<std::int32_t> label_by_target(const FlowField& field, const DrainageTargets& targets,
                                   const Buffer<std::int32_t>& labels, bool by_bank) {
  const int left_sign = by_bank ? -1 : 1;
  auto table = labels;
  if (!targets.shores.empty()) {
    const auto entries = labels.map_for_reading();
    table = targets.make_table<std::int32_t>(
        field.context, entries.size() - 1, [&](std::size_t i) { return entries[i + 1]; },
        [&](std::size_t j) {
          const auto target = targets.shores[j].channel_target;
          return entries[target / 2] * (target % 2 == 1 ? left_sign : 1);
        });
  }
  return compute_grid<std::int32_t>(field.context, landscape_kernel("label_by_target"), field.flow,
                                    targets.target, table, left_sign);
}

Grid<std::int32_t> draw_basins(const FlowField& field, const Network& network, const DrainageTargets& targets,
                               bool by_bank) {
  return label_by_target(field, targets, network.make_table<std::int32_t>([&](std::size_t i) {
    return network.reaches[network.cells[i].reach].basin + 1;
  }),
                         by_bank);
}

Grid<float> compute_channel_distance(const FlowField& field, const DrainageTargets& targets) {
  return compute_grid<float>(field.context, landscape_kernel("mask_target_distances"), field.flow,
                             targets.target, targets.distance);
}

Grid<float> compute_height_above_channel(const Drainage& drainage, const Network& network,
                                         const DrainageTargets& targets, const Overfill& overfill) {
  const GridContext& context = network.context;
  const auto shore_levels = get_shore_levels(drainage, targets.shores);
  const auto target_levels = targets.make_table<float>(
      context, network.cells.size(),
      [&](std::size_t i) { return network.cells[i].level - overfill.find_depth(network.cells[i].cell); },
      [&](std::size_t j) { return shore_levels[j] - overfill.find_depth(targets.shores[j].cell); });
  auto hand =
      compute_grid<float>(context, landscape_kernel("compute_height_above_target"), drainage.field.flow,
                          targets.target, targets.distance, drainage.level, target_levels);
  if (overfill.entries.empty()) return hand;
  const auto cells = hand.map_for_update();
  // std::max keeps a NaN in its first argument.
  for (const auto& [cell, depth] : overfill.entries) cells[cell] = std::max(cells[cell] - depth, 0.0F);
  return hand;
}

SpillableVector<Catchment> measure_catchments(const Drainage& drainage, const Network& network,
                                              const DrainageTargets& targets) {
  const GridContext& context = network.context;
  // This scale holds a cell's area to a float's full precision, and 2^37 cells still fit in 64 bits.
  const float scale = std::ldexp(1.0F, 26 - std::ilogb(context.get_max_cell_area()));
  const auto sums = make_lookup_table<AreaSum>(context, network.cells.size() + targets.shores.size(),
                                               [](std::size_t /*i*/) { return AreaSum{}; });
  for (const RowRange rows : split_into_tiles(context)) {
    RowTile tile(context, rows, 1);
    load_kernel(tile.context(), landscape_kernel("sum_target_areas"))(
        make_block_launch(tile.context(), AREA_BLOCK_SIZE), tile.context().shape(), tile.context().spacings(),
        tile.bind_argument(drainage.field.flow), tile.bind_argument(drainage.level),
        tile.bind_argument(targets.target), scale, tile.bind_argument(read_write(sums)));
    tile.finish();
  }
  const auto area_sums = sums.map_for_reading();

  auto catchments = context.make_vector<Catchment>(network.cells.size());
  const auto add_direct_area = [&](Catchment& catchment, const AreaSum& sum) {
    catchment.direct_area += (sum.words[1] * 0x1p32 + sum.words[0]) / scale;
    catchment.has_edge_inflow = catchment.has_edge_inflow || sum.has_edge_inflow != 0;
  };
  for (std::size_t j = 0; j < targets.shores.size(); ++j) {
    if (const auto target = targets.shores[j].channel_target; target > 0)
      add_direct_area(catchments[target / 2 - 1], area_sums[network.cells.size() + j + 1]);
  }
  for (auto reach = network.reaches.end(); reach != network.reaches.begin();) {
    --reach;
    for (auto i = reach->first; i < reach->last; ++i) {
      Catchment& catchment = catchments[i];
      add_direct_area(catchment, area_sums[i + 1]);
      catchment.area += catchment.direct_area;
      if (network.cells[i].next < 0) continue;
      Catchment& downstream = catchments[network.cells[i].next];
      downstream.area += catchment.area;
      downstream.has_edge_inflow = downstream.has_edge_inflow || catchment.has_edge_inflow;
    }
  }
  return catchments;
}

}  // namespace thalweg
