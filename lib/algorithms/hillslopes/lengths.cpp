#include "algorithms/hillslopes/lengths.hpp"

#include <limits>

#include "algorithms/hillslopes/lengths.h"
#include "algorithms/landscape_program.hpp"
#include "execution/sweep.hpp"

namespace thalweg {

Grid<std::uint8_t> mark_ridges(const Drainage& drainage, const Network& network,
                               const DrainageTargets& targets) {
  const GridContext& context = network.context;
  const Shape& shape = context.shape();
  const auto target_positions = targets.make_table<TargetPosition>(
      context, network.cells.size(),
      [&](std::size_t i) {
        const ChannelCell& cell = network.cells[i];
        return TargetPosition{shape.get_x(cell.cell), shape.get_y(cell.cell), cell.reach + 1};
      },
      [&](std::size_t j) {
        const ShoreCell& shore = targets.shores[j];
        return TargetPosition{shape.get_x(shore.cell), shape.get_y(shore.cell), -1 - shore.water_body_id};
      });
  return compute_padded_grid<std::uint8_t>(0, context, landscape_kernel("mark_ridges"), context.spacings(),
                                           drainage.level, targets.target, targets.distance, target_positions,
                                           static_cast<int>(2 * (network.cells.size() + 1)));
}

Grid<float> compute_hillslope_length(const Drainage& drainage, const Accumulation& accumulation,
                                     const DrainageTargets& targets, const Grid<std::uint8_t>& ridges,
                                     const Progress& progress) {
  const FlowField& field = drainage.field;
  const GridContext& context = field.context;
  auto lengths = make_padded_grid(context, std::numeric_limits<float>::quiet_NaN());
  run_sweep<UpslopeOutflow>(context, landscape_kernel("sweep_upslope"), {field.donors, field.receivers},
                            progress, context.spacings(), field.flow, ridges,
                            compute_grid<float>(context, landscape_kernel("compute_hillslope_areas"),
                                                drainage.level, accumulation.area, targets.distance),
                            targets.target, targets.distance, read_write(lengths));
  return lengths;
}

Grid<std::uint8_t> mark_midslopes(const GridContext& context, const DrainageTargets& targets,
                                  const Grid<float>& lengths) {
  return compute_padded_grid<std::uint8_t>(0, context, landscape_kernel("mark_midslopes"), context.spacings(),
                                           lengths, targets.distance);
}

Grid<std::uint8_t> thin_lines(const Drainage& drainage, const Grid<std::uint8_t>& marks) {
  return compute_grid<std::uint8_t>(drainage.field.context, landscape_kernel("thin_lines"),
                                    drainage.field.flow, drainage.level, marks);
}

}  // namespace thalweg
