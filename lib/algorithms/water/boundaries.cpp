#include "algorithms/water/boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/water/edges.hpp"

namespace thalweg {
namespace {

/// Ground whose slope is smaller than this is level: it gives no useful normal depth.
constexpr float min_outward_slope = 5e-5F;

/// A river that enters at the edge must not flow straight back out. So this flags the edge within twice the
/// width of a regime channel, which is about 5 sqrt(Q) metres. On ground above the lowest of those cells,
/// which only backwater reaches, it flags four times as far.
std::vector<bool> flag_edges_near_inflows(const GridContext& context, const Grid<float>& surface,
                                          const std::vector<OpenEdgeCell>& edges,
                                          const std::vector<Inflow>& inflows) {
  const Shape& shape = context.shape();
  const Spacing& spacing = context.get_central_spacing();
  const double max_distance = std::max(spacing.dx * static_cast<double>(shape.column_count),
                                       spacing.dy * static_cast<double>(shape.row_count)) /
                              4;
  const auto heights = surface.map_for_reading();
  const auto get_height = [&](const OpenEdgeCell& edge) { return heights[shape.get_index(edge.x, edge.y)]; };
  std::vector<bool> flags(edges.size());
  for (const Inflow& inflow : inflows) {
    const double width =
        std::max(10 * std::sqrt(inflow.discharge.get_max_value()), 3.0 * std::max(spacing.dx, spacing.dy));
    const auto is_within = [&](const OpenEdgeCell& edge, double distance) {
      const auto [x, y] = inflow.cell;
      return context.get_distance(x, y, edge.x - x, edge.y - y) <= std::min(distance, max_distance);
    };
    float min_height = INFINITY;
    for (const OpenEdgeCell& edge : edges) {
      if (is_within(edge, width)) min_height = std::min(min_height, get_height(edge));
    }
    for (std::size_t i = 0; i < edges.size() && std::isfinite(min_height); ++i) {
      if (is_within(edges[i], get_height(edges[i]) > min_height ? 4 * width : width)) flags[i] = true;
    }
  }
  return flags;
}

/// Makes level sides free overfalls, and rising sides either that or walls. Returns whether a side is open.
bool open_sides(OpenEdgeCell& edge, bool opens_rising_sides) {
  for (float& slope : edge.outward_slope) {
    if (slope < -min_outward_slope && !opens_rising_sides) slope = NAN;
    if (slope <= min_outward_slope) slope = 0;
  }
  return std::ranges::any_of(edge.outward_slope, [](float slope) { return !std::isnan(slope); });
}

}  // namespace

Boundaries::Boundaries(const OverlandScheme& scheme, const Grid<float>& surface, BoundaryInputs inputs,
                       const std::vector<Inflow>& inflows)
    : edge_kernel_(scheme.get_kernel("compute_edge_outflows")),
      level_kernel_(scheme.get_kernel("hold_levels")) {
  const GridContext& context = scheme.context;
  const Shape& shape = context.shape();
  auto edges = find_edge_cells({context, surface});
  const auto is_in_outflow = [&](const OpenEdgeCell& edge) {
    return inputs.outflow[shape.get_index(edge.x, edge.y)] != 0;
  };
  if (!inputs.outflow.empty() && std::ranges::none_of(edges, is_in_outflow)) {
    throw OutflowMaskError("the outflow region covers none of the DEM's edge",
                           "draw it across the edge where the water leaves");
  }

  auto region_indices =
      context.make_vector<std::int32_t>(inputs.regions.empty() ? 0 : shape.padded_cell_count(), -1);
  for (Boundary& region : inputs.regions) {
    for (const auto& [x, y] : region.cells)
      region_indices[shape.get_index(x, y)] = static_cast<std::int32_t>(levels_.size());
    levels_.push_back(std::move(region.level));
  }

  const auto bed = scheme.bed.map_for_reading();
  std::vector<OpenEdgeCell> open_edges;
  const auto is_near_inflow = flag_edges_near_inflows(context, surface, edges, inflows);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    OpenEdgeCell& edge = edges[i];
    const CellIndex cell = shape.get_index(edge.x, edge.y);
    const int region = region_indices.empty() ? -1 : region_indices[cell];
    const bool is_explicit = region >= 0 || !inputs.outflow.empty();
    const bool may_be_open = region >= 0   ? inputs.regions[region].kind == Boundary::Kind::open
                             : is_explicit ? is_in_outflow(edge)
                                           : !is_near_inflow[i];
    if (may_be_open && !std::isnan(bed[cell]) && open_sides(edge, is_explicit)) open_edges.push_back(edge);
  }

  const auto is_held = [&](CellIndex cell) {
    return !std::isnan(bed[cell]) && region_indices[cell] >= 0 &&
           inputs.regions[region_indices[cell]].kind == Boundary::Kind::level;
  };
  std::vector<HeldCell> held_cells;
  for (CellIndex cell = 0; cell < std::ssize(region_indices); ++cell) {
    if (!is_held(cell)) continue;
    int held_sides = 0;
    for (int side = 0; const CellIndex offset : get_side_offsets(shape))
      held_sides |= (is_held(cell + offset) ? 1 : 0) << side++;
    held_cells.push_back({shape.get_x(cell), shape.get_y(cell), region_indices[cell], held_sides});
  }

  const Device& device = context.device();
  ramps_ = {device, levels_.size()};
  edges_ = {device, open_edges};
  held_cells_ = {device, held_cells};
  outflow_totals_ = {device, std::vector<CompensatedSum>(open_edges.size())};
  inflow_totals_ = {device, std::vector<CompensatedSum>(held_cells.size())};
}

void Boundaries::start_cycle(double start, double end) const {
  std::vector<LevelRamp> ramps;
  for (const TimeSeries& level : levels_) {
    const auto base = static_cast<float>(level.at(start));
    ramps.push_back({base, static_cast<float>(level.at(start) - base),
                     static_cast<float>((level.at(end) - level.at(start)) / (end - start))});
  }
  ramps_.write(ramps);
}

void Boundaries::apply(const OverlandScheme& scheme) const {
  scheme.launch_over_list(edge_kernel_, edges_.size(), edges_, scheme.depth,
                          static_cast<float>(scheme.manning.scale), scheme.manning.pattern, scheme.faces,
                          scheme.next_faces, outflow_totals_, scheme.schedule.rates());
  scheme.launch_over_list(level_kernel_, held_cells_.size(), held_cells_, ramps_, scheme.bed, scheme.depth,
                          scheme.next_faces, scheme.carry, inflow_totals_, scheme.schedule.rates());
}

BoundaryVolumes Boundaries::sum_volumes() const {
  BoundaryVolumes volumes;
  for (const CompensatedSum& total : outflow_totals_.read()) volumes.outflow += to_double(total);
  std::vector<double> net_inflows(levels_.size());
  const auto totals = inflow_totals_.read();
  for (std::size_t i = 0; const HeldCell& cell : held_cells_.read())
    net_inflows[cell.level_index] += to_double(totals[i++]);
  for (const double volume : net_inflows) (volume > 0 ? volumes.inflow : volumes.outflow) += std::abs(volume);
  return volumes;
}

}  // namespace thalweg
