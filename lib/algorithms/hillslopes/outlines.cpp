#include "algorithms/hillslopes/outlines.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/hillslopes/outlines.h"
#include "algorithms/landscape_program.hpp"

namespace thalweg {
namespace {

using VertexRing = std::vector<Vertex>;

/// The area in cells, which is positive for a ring that is clockwise on the map.
double get_signed_area(const VertexRing& ring) {
  double area = 0;
  Vertex previous = ring.back();
  for (const Vertex& vertex : ring) {
    area += vertex.x * (vertex.y - previous.y);
    previous = vertex;
  }
  return area;
}

bool encloses(const VertexRing& ring, Vertex point) {
  bool inside = false;
  Vertex previous = ring.back();
  for (const Vertex& vertex : ring) {
    if (vertex.x > point.x && (vertex.y > point.y) != (previous.y > point.y)) inside = !inside;
    previous = vertex;
  }
  return inside;
}

/// The centre of the region's cell that is adjacent to the start of the ring's first side.
Vertex get_adjacent_cell_centre(const VertexRing& ring) {
  const auto get_half_step = [](double change) { return change == 0 ? 0 : std::copysign(0.5, change); };
  const double east = get_half_step(ring[1].x - ring[0].x);
  const double south = get_half_step(ring[1].y - ring[0].y);
  return {ring[0].x + east - south, ring[0].y + south + east};
}

/// Assigns each hole to the smallest shell that encloses it.
Outline nest_rings(std::vector<VertexRing> rings) {
  struct Shell {
    VertexRing ring;
    double area;
    Vertex min_corner;
    Vertex max_corner;
  };
  std::vector<Shell> shells;
  std::vector<VertexRing> holes;
  for (VertexRing& ring : rings) {
    const double area = get_signed_area(ring);
    if (area < 0) {
      holes.push_back(std::move(ring));
      continue;
    }
    const auto [west, east] = std::ranges::minmax(ring, {}, &Vertex::x);
    const auto [north, south] = std::ranges::minmax(ring, {}, &Vertex::y);
    shells.push_back({std::move(ring), area, {west.x, north.y}, {east.x, south.y}});
  }
  std::ranges::stable_sort(shells, std::greater{}, &Shell::area);
  Outline outline;
  for (Shell& shell : shells) outline.push_back({std::move(shell.ring)});
  for (VertexRing& hole : holes) {
    const Vertex point = get_adjacent_cell_centre(hole);
    const double area = -get_signed_area(hole);
    // The largest shell needs no test: it owns every hole that no other shell does.
    std::size_t owner = 0;
    for (std::size_t i = 1; i < shells.size() && shells[i].area > area; ++i) {
      const Shell& shell = shells[i];
      const bool is_in_bounds = point.x > shell.min_corner.x && point.x < shell.max_corner.x &&
                                point.y > shell.min_corner.y && point.y < shell.max_corner.y;
      if (is_in_bounds && encloses(outline[i].front(), point)) owner = i;
    }
    outline[owner].push_back(std::move(hole));
  }
  return outline;
}

}  // namespace

Outlines::Outlines(const GridContext& context, const Grid<std::int32_t>& labels,
                   const std::vector<std::int32_t>& parents)
    : ends_(parents.size() + 1) {
  const auto borders = collect_items<RegionBorder>(context, landscape_kernel("list_borders"), labels);

  std::vector<std::int32_t> depth(parents.size());
  for (std::size_t label = 1; label < parents.size(); ++label) {
    for (auto outer = static_cast<std::int32_t>(label); outer != 0; outer = parents[outer]) ++depth[label];
  }
  // A border belongs to every region that covers one side of it and not the other.
  const auto for_each_side = [&](const auto& visit) {
    parallel_for_each(std::ssize(borders), [&](std::size_t i) {
      auto [y, first, last, label_above, label_below] = borders[i];
      while (label_above != label_below) {
        if (depth[label_above] > depth[label_below]) {
          visit(std::exchange(label_above, parents[label_above]), Side{y, last, first});
        } else {
          visit(std::exchange(label_below, parents[label_below]), Side{y, first, last});
        }
      }
    });
  };
  for_each_side([&](std::int32_t label, const Side& /*side*/) { ++std::atomic_ref(ends_[label + 1]); });
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  sides_ = context.make_vector<Side>();
  sides_.resize_for_overwrite(ends_.back());
  for_each_side(
      [&](std::int32_t label, const Side& side) { sides_[std::atomic_ref(ends_[label])++] = side; });
}

Outline Outlines::get_outline(std::int32_t label) const {
  // Sorted down each column of corners, the ends of the horizontal sides pair up into the vertical sides, so
  // corner i connects to corner i ^ 1. Where two cells meet only at a corner, the upper cell's end sorts
  // first, which keeps their rings apart.
  struct Corner {
    std::uint64_t sort_key;  ///< x << 32 | y << 1, plus 1 if the region lies below the side.
    std::int32_t side;
    bool is_start;

    [[nodiscard]] Vertex get_position() const {
      return {static_cast<double>(sort_key >> 32), static_cast<double>((sort_key & 0xffffffff) >> 1)};
    }
  };
  const auto sides = sides_.subspan(ends_[label - 1], ends_[label] - ends_[label - 1]);
  std::vector<Corner> corners;
  corners.reserve(2 * sides.size());
  for (std::int32_t i = 0; i < std::ssize(sides); ++i) {
    const std::uint64_t row =
        2 * static_cast<std::uint64_t>(sides[i].y) + (sides[i].to > sides[i].from ? 1 : 0);
    corners.push_back({static_cast<std::uint64_t>(sides[i].from) << 32 | row, i, true});
    corners.push_back({static_cast<std::uint64_t>(sides[i].to) << 32 | row, i, false});
  }
  std::ranges::sort(corners, {}, &Corner::sort_key);
  std::vector<std::size_t> end_corners(sides.size());
  for (std::size_t i = 0; i < corners.size(); ++i) {
    if (!corners[i].is_start) end_corners[corners[i].side] = i;
  }

  std::vector<VertexRing> rings;
  std::vector<bool> is_visited(corners.size());
  std::vector<std::size_t> path;
  std::vector<bool> is_on_path(corners.size());
  const auto close_ring = [&](std::size_t start) {
    VertexRing& ring = rings.emplace_back();
    for (auto i = start; i < path.size(); ++i) {
      ring.push_back(corners[path[i]].get_position());
      is_on_path[path[i]] = false;
    }
    path.resize(start);
  };
  const auto visit_corner = [&](std::size_t corner) {
    is_visited[corner] = true;
    if (corners[corner].sort_key == corners[corner ^ 1].sort_key)
      return;  // Two collinear sides need no vertex.
    // A ring may not touch itself, so a loop that returns to a corner becomes a ring of its own.
    const std::size_t coincident = (corners[corner].sort_key & 1) == 0 ? corner + 1 : corner - 1;
    if (coincident < corners.size() && is_on_path[coincident] &&
        (corners[coincident].sort_key ^ corners[corner].sort_key) == 1) {
      close_ring(std::find(path.rbegin(), path.rend(), coincident).base() - path.begin() - 1);
    }
    is_on_path[corner] = true;
    path.push_back(corner);
  };
  for (std::size_t first = 0; first < corners.size(); ++first) {
    if (is_visited[first] || !corners[first].is_start) continue;
    for (auto start = first; !is_visited[start]; start = end_corners[corners[start].side] ^ 1) {
      visit_corner(start);
      visit_corner(end_corners[corners[start].side]);
    }
    close_ring(0);
  }
  return nest_rings(std::move(rings));
}

}  // namespace thalweg
