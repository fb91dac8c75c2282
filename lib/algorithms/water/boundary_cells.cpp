#include "algorithms/water/boundary_cells.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "algorithms/drainage/line_cells.hpp"

namespace thalweg {
namespace {

/// Where a line crosses the centre line of a row, or of a column.
struct AxisCrossing {
  int index;        ///< The row, or the column.
  double position;  ///< Along it.

  auto operator<=>(const AxisCrossing&) const = default;
};

/// Returns the crossings of rows, or with `is_transposed` those of columns, sorted.
std::vector<AxisCrossing> find_axis_crossings(std::span<const std::vector<Vertex>> lines, const Shape& shape,
                                              bool is_transposed) {
  const double count = is_transposed ? shape.column_count : shape.row_count;
  const auto orient = [&](Vertex vertex) { return is_transposed ? Vertex{vertex.y, vertex.x} : vertex; };
  const auto get_next_index = [&](double y) {
    return static_cast<int>(std::clamp(std::ceil(y - 0.5), 0.0, count));
  };
  std::vector<AxisCrossing> crossings;
  for (const auto& line : lines) {
    for (std::size_t i = 1; i < line.size(); ++i) {
      Vertex from = orient(line[i - 1]);
      Vertex to = orient(line[i]);
      if (from.y > to.y) std::swap(from, to);
      for (int index = get_next_index(from.y); index < get_next_index(to.y); ++index)
        crossings.push_back({index, std::lerp(from.x, to.x, (index + 0.5 - from.y) / (to.y - from.y))});
    }
  }
  std::ranges::sort(crossings);
  return crossings;
}

class BoundaryRasterizer {
 public:
  explicit BoundaryRasterizer(const Terrain& terrain)
      : shape_(terrain.context.shape()), heights_(terrain.height.map_for_reading()) {}

  /// Appends the edge cells whose outer side faces a crossing. So a line along one edge selects no cell of
  /// the next edge, and still selects every recess of a jagged one.
  void append_edge_cells(std::span<const std::vector<Vertex>> lines, bool is_transposed,
                         std::vector<CellCoordinates>& cells) const {
    const int margin = get_boundary_margin(shape_);
    for (const AxisCrossing& crossing : find_axis_crossings(lines, shape_, is_transposed)) {
      const auto get_cell = [&](int position) {
        return is_transposed ? CellCoordinates{crossing.index, position}
                             : CellCoordinates{position, crossing.index};
      };
      const auto start = static_cast<int>(std::clamp(std::floor(crossing.position), -1e9, 1.5e9));
      const int max_distance = has_data(get_cell(start)) ? 1 : margin;
      for (const int inward : {-1, 1}) {
        for (int distance = -1; distance <= max_distance; ++distance) {
          const int position = start + inward * distance;
          if (!has_data(get_cell(position)) || has_data(get_cell(position - inward))) continue;
          // The line may be inside the data or outside it, but not beyond a gap in other data.
          if (distance <= 0 || !has_data(get_cell(start))) cells.push_back(get_cell(position));
          break;
        }
      }
    }
  }

  void append_inland_cells(const std::vector<Vertex>& line, std::vector<CellCoordinates>& cells) const {
    std::vector<CellCoordinates> chain;
    for (const auto [x, y] : rasterize_line(line, shape_)) {
      if (!chain.empty() && std::abs(chain.back()[0] - x) == 1 && std::abs(chain.back()[1] - y) == 1)
        chain.push_back({chain.back()[0], y});
      chain.push_back({x, y});
    }
    std::erase_if(chain, [&](CellCoordinates cell) { return !has_data(cell); });
    if (!std::ranges::all_of(chain, [&](CellCoordinates cell) { return is_near_edge(cell); }) ||
        is_across_data(chain))
      cells.append_range(chain);
  }

  void append_enclosed_cells(std::span<const std::vector<Vertex>> rings,
                             std::vector<CellCoordinates>& cells) const {
    const auto get_next_column = [&](double x) {
      return static_cast<int>(std::clamp<double>(std::ceil(x - 0.5), 0, shape_.column_count));
    };
    const auto crossings = find_axis_crossings(rings, shape_, false);
    for (std::size_t i = 1; i < crossings.size(); i += 2) {
      const int y = crossings[i].index;
      for (int x = get_next_column(crossings[i - 1].position); x < get_next_column(crossings[i].position);
           ++x) {
        if (has_data({x, y})) cells.push_back({x, y});
      }
    }
  }

 private:
  [[nodiscard]] bool has_data(CellCoordinates cell) const {
    return shape_.contains(cell[0], cell[1]) && !std::isnan(heights_[shape_.get_index(cell[0], cell[1])]);
  }

  [[nodiscard]] bool is_near_edge(CellCoordinates cell) const {
    const auto [x, y] = cell;
    return std::ranges::any_of(std::array{-2, -1, 1, 2}, [&](int offset) {
      return !has_data({x + offset, y}) || !has_data({x, y + offset});
    });
  }

  /// Whether `chain` spans a strip of data so narrow that all of it is near the edge, and not at the strip's
  /// end.
  [[nodiscard]] bool is_across_data(const std::vector<CellCoordinates>& chain) const {
    const auto has_data_beside = [&](int dx, int dy) {
      return std::ranges::all_of(chain, [&](CellCoordinates cell) {
        return has_data({cell[0] + dx, cell[1] + dy}) && has_data({cell[0] - dx, cell[1] - dy});
      });
    };
    if (chain.empty()) return false;
    const bool is_vertical =
        std::abs(chain.back()[1] - chain.front()[1]) > std::abs(chain.back()[0] - chain.front()[0]);
    return is_vertical ? has_data_beside(2, 0) : has_data_beside(0, 2);
  }

  Shape shape_;
  HostView<const float> heights_;
};

}  // namespace

int get_boundary_margin(const Shape& shape) {
  // A line that is drawn with the whole DEM on screen is accurate to about a fiftieth of it.
  return std::max(10, std::max(shape.column_count, shape.row_count) / 50);
}

BoundaryCells find_boundary_cells(const Terrain& terrain, std::span<const std::vector<Vertex>> lines,
                                  bool is_polygon) {
  const BoundaryRasterizer rasterizer(terrain);
  BoundaryCells cells;
  for (const bool is_transposed : {false, true})
    rasterizer.append_edge_cells(lines, is_transposed, cells.edge);
  for (const auto& line : lines) rasterizer.append_inland_cells(line, cells.inland);
  if (is_polygon) rasterizer.append_enclosed_cells(lines, cells.enclosed);
  return cells;
}

}  // namespace thalweg
