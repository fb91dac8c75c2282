#include "algorithms/water/edges.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

namespace thalweg {
namespace {

/// Returns whether a stream leaves by the edge at `cell`, although that cell is higher than the one before
/// it: within a few cells, the ground inside is as high again, and the banks along the edge rise by over
/// twice that bump. `outward` is the offset across the edge, and `along` that along it.
bool is_stream_outlet(const HostView<const float>& bed, CellIndex cell, CellIndex outward, CellIndex along) {
  constexpr int max_distance = 8;
  const auto find_max_change = [&](CellIndex offset, float sign) {
    float max_change = 0;
    for (int i = 1; i <= max_distance && !std::isnan(bed[cell + i * offset]); ++i)
      max_change = std::max(max_change, sign * (bed[cell + i * offset] - bed[cell]));
    return max_change;
  };
  return find_max_change(-outward, 1) > 0 &&
         std::min(find_max_change(along, 1), find_max_change(-along, 1)) > 2 * find_max_change(-outward, -1);
}

}  // namespace

std::vector<OpenEdgeCell> find_edge_cells(const Terrain& terrain) {
  const Shape& shape = terrain.context.shape();
  const auto bed = terrain.height.map_for_reading();
  const auto sides = get_side_offsets(shape);
  std::vector<OpenEdgeCell> edges;
  for (int y = 0; y < shape.row_count; ++y) {
    for (int x = 0; x < shape.column_count; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      const auto is_nodata = [&](CellIndex side) { return std::isnan(bed[cell + side]); };
      if (is_nodata(0) || std::ranges::none_of(sides, is_nodata)) continue;
      const Spacing& spacing = terrain.context.get_spacing(x, y);
      OpenEdgeCell edge{x, y, {NAN, NAN, NAN, NAN}};
      for (std::size_t side = 0; side < sides.size(); ++side) {
        if (!is_nodata(sides.at(side))) continue;
        const float slope = (bed[cell - sides.at(side)] - bed[cell]) / (side < 2 ? spacing.dx : spacing.dy);
        // Noise or a riffle in its last cell must not dam a stream.
        const bool is_level = std::isnan(slope) ||
                              (slope < 0 && is_stream_outlet(bed, cell, sides.at(side), sides.at(side ^ 2U)));
        edge.outward_slope[side] = is_level ? 0 : slope;
      }
      edges.push_back(edge);
    }
  }
  return edges;
}

Grid<float> fill_nodata_holes(const Terrain& terrain) {
  const Shape& shape = terrain.context.shape();
  const auto bed = terrain.height.map_for_reading();
  std::vector<bool> visited(shape.padded_cell_count());
  Grid<float> filled;
  HostView<float> filled_cells;

  // Calls `visit` for each nodata cell that is 8-connected to `seed`. Returns the lowest height among their
  // side neighbours, or NaN if they touch the raster's edge.
  const auto flood_fill = [&](CellIndex seed, const auto& visit) {
    float min_boundary_height = INFINITY;
    bool enclosed = true;
    std::queue<CellIndex> front({seed});
    const bool mark = !visited[seed];
    for (visited[seed] = mark; !front.empty(); front.pop()) {
      visit(front.front());
      const int x = shape.get_x(front.front());
      const int y = shape.get_y(front.front());
      for (int i = 0; i < 9; ++i) {
        const int next_x = x + i % 3 - 1;
        const int next_y = y + i / 3 - 1;
        const CellIndex next = shape.get_index(next_x, next_y);
        if (!shape.contains(next_x, next_y)) {
          enclosed = false;
        } else if (!std::isnan(bed[next])) {
          if (i % 2 == 1) min_boundary_height = std::min(min_boundary_height, bed[next]);
        } else if (visited[next] != mark) {
          visited[next] = mark;
          front.push(next);
        }
      }
    }
    return enclosed ? min_boundary_height : NAN;
  };

  for (int y = 0; y < shape.row_count; ++y) {
    for (CellIndex cell = shape.get_index(0, y); cell < shape.get_index(shape.column_count, y); ++cell) {
      if (!std::isnan(bed[cell]) || visited[cell] ||
          (!filled_cells.empty() && !std::isnan(filled_cells[cell])))
        continue;
      const float min_boundary_height = flood_fill(cell, [](CellIndex) {});
      if (std::isnan(min_boundary_height)) continue;
      if (filled.empty()) {
        filled = terrain.context.make_grid<float>();
        filled_cells = filled.map_for_overwrite();
        std::ranges::copy(bed, filled_cells.begin());
      }
      flood_fill(cell, [&](CellIndex hole) { filled_cells[hole] = min_boundary_height; });
    }
  }
  return filled.empty() ? terrain.height : filled;
}

Grid<float> mask_solid_cells(const GridContext& context, const Grid<float>& heights,
                             const SpillableVector<std::uint8_t>& solid) {
  if (solid.empty()) return heights;
  const auto masked = context.make_grid<float>();
  std::ranges::transform(heights.map_for_reading(), solid, masked.map_for_overwrite().begin(),
                         [](float height, std::uint8_t is_solid) { return is_solid != 0 ? NAN : height; });
  return masked;
}

Grid<float> set_in_holes(const Terrain& terrain, const Grid<float>& bed, const Grid<float>& pattern,
                         float value) {
  const auto heights = terrain.height.map_for_reading();
  const auto bed_heights = bed.map_for_reading();
  const auto is_hole = [&](std::size_t cell) {
    return std::isnan(heights[cell]) && !std::isnan(bed_heights[cell]);
  };
  if (std::ranges::none_of(std::views::iota(0UZ, heights.size()), is_hole)) return pattern;
  const auto result = terrain.context.make_grid(1.0F);
  if (!pattern.empty()) result.copy_from(pattern);
  const auto values = result.map_for_update();
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (is_hole(cell)) values[cell] = value;
  }
  return result;
}

}  // namespace thalweg
