#include "algorithms/drainage/line_cells.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "algorithms/drainage/breach.h"

namespace thalweg {
namespace {

std::pair<double, double> get_vertex_key(const Vertex& vertex) { return {vertex.x, vertex.y}; }

/// Puts the vertices in a canonical order, so that rounding does not depend on the line's direction.
void normalize_direction(std::vector<Vertex>& line) {
  if (std::ranges::lexicographical_compare(line | std::views::reverse, line, {}, get_vertex_key,
                                           get_vertex_key))
    std::ranges::reverse(line);
}

}  // namespace

std::vector<LineCell> rasterize_line(std::vector<Vertex> line, const Shape& shape) {
  normalize_direction(line);
  std::vector<LineCell> cells;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Vertex& from = line[i - 1];
    const Vertex& to = line[i];
    // Clip the segment to within a cell of the grid, so that the time does not depend on how far it extends.
    double min_t = 0;
    double max_t = 1;
    const auto clip = [&](double start, double end, int size) {
      if (start == end) return;
      const double enter = (-1 - start) / (end - start);
      const double leave = (size + 1 - start) / (end - start);
      min_t = std::max(min_t, std::min(enter, leave));
      max_t = std::min(max_t, std::max(enter, leave));
    };
    clip(from.x, to.x, shape.column_count);
    clip(from.y, to.y, shape.row_count);
    const double step_count =
        std::ceil((max_t - min_t) * std::max(std::abs(to.x - from.x), std::abs(to.y - from.y)));
    for (int step = 0; step <= step_count && min_t < max_t; ++step) {
      const double t = std::lerp(min_t, max_t, step / std::max(step_count, 1.0));
      const auto interpolate = [t](double start, double end, int size) {
        return static_cast<int>(std::clamp<double>(std::floor(std::lerp(start, end, t)), -1, size));
      };
      const LineCell cell{interpolate(from.x, to.x, shape.column_count),
                          interpolate(from.y, to.y, shape.row_count)};
      if (cells.empty() || cells.back() != cell) cells.push_back(cell);
    }
  }
  return cells;
}

std::vector<std::vector<Vertex>> merge_lines(std::vector<std::vector<Vertex>> lines) {
  std::erase_if(lines, [](const auto& line) { return line.size() < 2; });
  std::ranges::for_each(lines, normalize_direction);
  std::ranges::sort(lines, [](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a, b, {}, get_vertex_key, get_vertex_key);
  });
  std::map<std::pair<double, double>, std::vector<std::size_t>> lines_by_end;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const Vertex& end : {lines[i].front(), lines[i].back()})
      lines_by_end[get_vertex_key(end)].push_back(i);
  }
  // A line is emptied when it is appended to another.
  std::vector<std::vector<Vertex>> merged;
  for (auto& first_line : lines) {
    if (first_line.empty()) continue;
    auto line = std::exchange(first_line, {});
    for (int end = 0; end < 2; ++end) {
      std::ranges::reverse(line);
      while (true) {
        const auto& indices = lines_by_end[get_vertex_key(line.back())];
        const auto next = std::ranges::find_if(indices, [&](std::size_t i) { return !lines[i].empty(); });
        if (indices.size() != 2 || next == indices.end()) break;
        auto part = std::exchange(lines[*next], {});
        if (get_vertex_key(part.front()) != get_vertex_key(line.back())) std::ranges::reverse(part);
        line.insert(line.end(), part.begin() + 1, part.end());
      }
    }
    merged.push_back(std::move(line));
  }
  return merged;
}

Grid<std::uint8_t> mark_barriers(const Surface& surface, const std::vector<std::vector<Vertex>>& lines) {
  if (lines.empty()) return surface.cover;
  const Shape& shape = surface.context.shape();
  auto marked = surface.context.make_grid<std::uint8_t>();
  marked.copy_from(surface.cover);
  const auto cover = marked.map_for_update();
  for (const auto& line : lines) {
    const auto cells = rasterize_line(line, shape);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const LineCell& previous = cells[std::max<std::size_t>(i, 1) - 1];
      cover[shape.get_index(cells[i].x, cells[i].y)] = COVER_BARRIER;
      if (std::abs(cells[i].x - previous.x) != 1 || std::abs(cells[i].y - previous.y) != 1) continue;
      cover[shape.get_index(previous.x, cells[i].y)] = COVER_BARRIER;
      cover[shape.get_index(cells[i].x, previous.y)] = COVER_BARRIER;
    }
  }
  return marked;
}

}  // namespace thalweg
