#include "algorithms/water/initial_water.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "algorithms/water/edges.hpp"

namespace thalweg {
namespace {

/// Metres. A DEM blurs a lake's outlet by up to this much. Below a higher sill, the lake is really drawn
/// down, or it has an outlet that the DEM lacks.
constexpr float max_lake_sill_height = 1;
/// A full lake covers at most this many times its mapped area.
constexpr std::size_t max_lake_area_ratio = 2;

class WaterFiller {
 public:
  WaterFiller(const Terrain& surface, const Grid<float>& bed, const Grid<float>& depth)
      : shape_(surface.context.shape()),
        surface_(surface.height.map_for_reading()),
        bed_(bed.map_for_reading()),
        depths_(depth.map_for_update()),
        is_visited_(shape_.padded_cell_count()) {}

  [[nodiscard]] bool is_open(CellIndex cell) const { return !std::isnan(bed_[cell]); }
  [[nodiscard]] bool is_wet(CellIndex cell) const { return depths_[cell] > 0; }
  [[nodiscard]] bool is_on_edge(CellIndex cell) const {
    return std::ranges::any_of(get_side_offsets(shape_),
                               [&](CellIndex side) { return std::isnan(surface_[cell + side]); });
  }

  void fill_cell(CellIndex cell, double level) {
    depths_[cell] = std::max(depths_[cell], static_cast<float>(level - bed_[cell]));
  }

  void fill_from_boundary(const Boundary& boundary) {
    const double level = boundary.level.at(0);
    std::queue<CellIndex> front;
    const auto visit = [&](CellIndex cell) {
      if (is_wet(cell) || !is_open(cell)) return;
      fill_cell(cell, level);
      if (is_wet(cell)) front.push(cell);
    };
    for (const auto [x, y] : boundary.cells) visit(shape_.get_index(x, y));
    for (; !front.empty(); front.pop()) {
      for (const CellIndex side : get_side_offsets(shape_)) visit(front.front() + side);
    }
  }

  /// Raises the water from the lowest of `cells`, which are sorted, to `max_level` or until it would escape,
  /// so that it starts at rest. Returns its level.
  float fill_lake(const std::vector<CellIndex>& cells, float max_level) {
    using Entry = std::pair<float, CellIndex>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
    std::vector<CellIndex> visited;
    const auto visit = [&](CellIndex cell) {
      if (!is_open(cell) || is_visited_[cell]) return;
      is_visited_[cell] = true;
      visited.push_back(cell);
      front.emplace(bed_[cell], cell);
    };
    visit(std::ranges::min(cells, {}, [&](CellIndex cell) { return bed_[cell]; }));
    std::vector<CellIndex> flooded;
    std::size_t contained_count = 0;  // The cells of `flooded` that were reached below `level`.
    float level = -INFINITY;
    while (level < max_level) {
      const auto [height, cell] = front.empty() ? Entry{max_level, 0} : front.top();
      if (height > level) {
        level = std::min(height, max_level);
        contained_count = flooded.size();
      }
      const bool escapes = level < max_level &&
                           (is_wet(cell) || (is_on_edge(cell) && !std::ranges::binary_search(cells, cell)));
      if (level == max_level || escapes || flooded.size() >= max_lake_area_ratio * cells.size()) break;
      front.pop();
      flooded.push_back(cell);
      for (const CellIndex side : get_side_offsets(shape_)) visit(cell + side);
    }
    for (const CellIndex cell : std::span(flooded).first(contained_count)) fill_cell(cell, level);
    for (const CellIndex cell : visited) is_visited_[cell] = false;
    return level;
  }

 private:
  Shape shape_;
  HostView<const float> surface_;
  HostView<const float> bed_;
  HostView<float> depths_;
  std::vector<bool> is_visited_;
};

/// Returns the sorted cells of each lake and sea that can hold water.
std::vector<std::vector<CellIndex>> list_body_cells(const Shape& shape, const WaterBodies& water,
                                                    const WaterFiller& filler) {
  std::vector<std::vector<CellIndex>> cells(water.bodies.size());
  for (const PatchRun& run : water.runs) {
    if (water.bodies[run.patch].kind == WaterKind::river) continue;
    for (CellIndex cell = shape.get_index(run.first, run.y); cell < shape.get_index(run.last, run.y);
         ++cell) {
      if (filler.is_open(cell)) cells[run.patch].push_back(cell);
    }
  }
  return cells;
}

enum class CellRole : std::uint8_t { none, wall, held, inflow };

std::vector<CellRole> mark_cell_roles(const Shape& shape, const OverlandInputs& inputs) {
  std::vector<CellRole> roles(shape.padded_cell_count());
  for (const Inflow& inflow : inputs.inflows)
    roles[shape.get_index(inflow.cell[0], inflow.cell[1])] = CellRole::inflow;
  for (const Boundary& region : inputs.boundaries.regions) {
    const CellRole role = is_water_source(region)               ? CellRole::held
                          : region.kind == Boundary::Kind::wall ? CellRole::wall
                                                                : CellRole::none;
    for (const auto [x, y] : region.cells) {
      CellRole& cell_role = roles[shape.get_index(x, y)];
      if (cell_role != CellRole::inflow) cell_role = role;
    }
  }
  return roles;
}

}  // namespace

InitialWater add_initial_water(const Terrain& surface, const Grid<float>& bed, const WaterBodies& water,
                               std::span<const float> overflow_levels, OverlandInputs& inputs) {
  std::vector<Boundary>& regions = inputs.boundaries.regions;
  if (water.bodies.empty() && regions.empty()) return {};
  const Shape& shape = surface.context.shape();
  const bool has_initial_depth = !inputs.initial_depth.empty();
  if (!has_initial_depth) inputs.initial_depth = surface.context.make_grid(0.0F);
  WaterFiller filler(surface, bed, inputs.initial_depth);
  for (const Boundary& region : regions) {
    if (!has_initial_depth && is_water_source(region)) filler.fill_from_boundary(region);
  }

  const auto roles = mark_cell_roles(shape, inputs);
  const auto body_cells = list_body_cells(shape, water, filler);
  InitialWater result;
  for (std::size_t i = 0; i < body_cells.size(); ++i) {
    const WaterBody body = water.bodies[i];
    const std::vector<CellIndex>& cells = body_cells[i];
    const auto is_wet = [&](CellIndex cell) { return filler.is_wet(cell); };
    const auto is_open_edge = [&](CellIndex cell) {
      return roles[cell] != CellRole::wall && filler.is_on_edge(cell);
    };
    const auto has_role = [&](CellRole role) {
      return std::ranges::contains(cells, role, [&](CellIndex cell) { return roles[cell]; });
    };
    if (cells.empty() || (has_initial_depth && body.kind == WaterKind::lake) || has_role(CellRole::held) ||
        std::ranges::any_of(cells, is_wet))
      continue;
    float level = body.level;
    if (body.kind == WaterKind::sea) {
      for (const CellIndex cell : cells) filler.fill_cell(cell, level);
    } else {
      const float overflow_level = std::max(overflow_levels[i], level);
      level =
          filler.fill_lake(cells, overflow_level - level <= max_lake_sill_height ? overflow_level : level);
      result.filled_lake_count += std::ranges::any_of(cells, is_wet) ? 1 : 0;
    }
    // An inflow into a sea that is held everywhere would vanish.
    const bool holds_every_cell = body.kind == WaterKind::sea && !has_role(CellRole::inflow) &&
                                  std::ranges::any_of(cells, is_open_edge);
    if (holds_every_cell) result.held_seas.push_back(body);
    // Any other body continues beyond the edge, so it must not drain over it.
    Boundary held{.kind = Boundary::Kind::level, .level = TimeSeries(level)};
    for (const CellIndex cell : cells) {
      if (holds_every_cell || (is_wet(cell) && is_open_edge(cell)))
        held.cells.push_back({shape.get_x(cell), shape.get_y(cell)});
    }
    if (!held.cells.empty()) regions.push_back(std::move(held));
  }
  return result;
}

}  // namespace thalweg
