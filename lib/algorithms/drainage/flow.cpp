#include "algorithms/drainage/flow.hpp"

#include "algorithms/drainage/conditioning.hpp"
#include "algorithms/drainage/temporary_cuts.hpp"
#include "algorithms/drainage/water_marking.hpp"
#include "algorithms/drainage/water_routing.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

FlowField build_flow_field(const Descent& descent, const Grid<float>& filled, Grid<std::uint32_t> basins) {
  const Surface& surface = descent.get_surface();
  const GridContext& context = surface.context;
  FlowField field{context, context.make_grid<std::uint32_t>(), context.make_grid<std::uint8_t>()};
  for_each_cell(context, landscape_kernel("route_flow"), context.spacings(), surface.height, surface.cover,
                filled, basins, descent.get_directions(), write_only(field.flow, OUTSIDE_FLOW),
                write_only(field.receivers, 0));
  basins = {};
  flag_water_holes(surface, field.flow);
  field.donors =
      compute_grid<std::uint8_t>(context, landscape_kernel("compute_donor_masks"), field.receivers);
  return field;
}

}  // namespace

Drainage compute_drainage(const Surface& surface, const DrainageSettings& settings,
                          const Progress& progress) {
  // The heights are cut in place, unless a checkpoint may refer to them.
  std::optional<TemporaryCuts> temporary_cuts;
  const auto cut_in_place = [&](const GridContext& context, const Grid<float>& height, const Cuts& new_cuts) {
    temporary_cuts.emplace(context, height, new_cuts);
    return height;
  };
  auto [descent, depressions, cuts, depression_count] =
      condition_surface(surface, settings, make_subrange_progress(progress, 0, 0.85),
                        surface.context.tiling() == nullptr ? CutFunction(cut_in_place) : apply_cuts);
  // Only now, because a pond behind a bank that could be cut is no closed basin.
  const ClosedBasins closed_basins =
      settings.runoff_depth
          ? close_basins(descent.get_surface(), depressions, *settings.runoff_depth, settings.cuts.burn_lines)
          : ClosedBasins{};
  descent.reverse_paths(std::move(depressions.tree.outlets));
  descent.drain_closed_flats(make_subrange_progress(progress, 0.85, 0.9));
  const auto filled = fill_basins(descent.get_surface(), depressions);
  const std::size_t kept_count = std::exchange(depressions.tree, {}).kept_basins.size();
  route_across_water(descent.get_surface(), filled, descent.get_directions());
  descent.link_edge_cells();
  return {build_flow_field(descent, filled, std::move(depressions.basins)),
          filled,
          surface.tie_break,
          depression_count,
          kept_count,
          std::move(cuts),
          surface.water,
          closed_basins};
}

FlowField compute_uphill_flow(const Surface& surface, const Progress& progress) {
  Descent ascent(invert_surface(surface));
  ascent.drain_open_flats(SINK, progress);
  return build_flow_field(ascent, ascent.get_surface().height, surface.context.make_grid<std::uint32_t>(0));
}

}  // namespace thalweg
