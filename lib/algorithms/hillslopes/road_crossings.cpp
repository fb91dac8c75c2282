#include "algorithms/hillslopes/road_crossings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>

#include "algorithms/drainage/line_cells.hpp"
#include "grid/cell_set.hpp"

namespace thalweg {
namespace {

using RoadLines = std::vector<std::vector<Vertex>>;

/// The link from one channel cell to the next, where it intersects a line.
struct LinkCrossing {
  std::int32_t channel_index = 0;
  std::size_t line_index = 0;
  std::size_t segment_index = 0;
  double segment_fraction = 0;
  Vertex position;
};

/// Twice the signed area of the triangle.
double get_orientation(Vertex from, Vertex to, Vertex point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

Vertex interpolate_vertex(Vertex from, Vertex to, double fraction) {
  return {std::lerp(from.x, to.x, fraction), std::lerp(from.y, to.y, fraction)};
}

/// The fraction of the segment (from, to) at which the link of channel cell `index` crosses it.
std::optional<double> intersect_link(const Network& network, std::int32_t index, Vertex from, Vertex to) {
  const ChannelCell& cell = network.cells[index];
  const Vertex end = cell.next >= 0 ? network.cells[cell.next].position : network.reaches[cell.reach].end;
  // A vertex on the line belongs to one side, so that exactly one of its links crosses.
  if ((get_orientation(from, to, cell.position) > 0) == (get_orientation(from, to, end) > 0)) return {};
  const double from_side = get_orientation(cell.position, end, from);
  const double to_side = get_orientation(cell.position, end, to);
  if (from_side * to_side > 0 || from_side == to_side) return {};
  return from_side / (from_side - to_side);
}

/// Returns the crossings by channel index. A link that crosses several lines belongs to the first.
std::map<std::int32_t, LinkCrossing> intersect_network(const Network& network, const RoadLines& lines,
                                                       const Progress& progress) {
  const Shape& shape = network.context.shape();
  CellSet channel_cells(network.context);
  for (const ChannelCell& cell : network.cells) channel_cells.insert(cell.cell);
  const auto indices =
      network.context.make_vector<std::int32_t>(channel_cells.assign_indices(network.context).size());
  for (std::int32_t i = 0; i < std::ssize(network.cells); ++i)
    indices[channel_cells.get_index(network.cells[i].cell)] = i;

  std::map<std::int32_t, LinkCrossing> crossings;
  const auto intersect_segment = [&](std::size_t line_index, std::size_t segment_index) {
    // A link starts within this many cells of any line cell that it crosses.
    constexpr int radius = 2;
    const Vertex from = lines[line_index][segment_index];
    const Vertex to = lines[line_index][segment_index + 1];
    for (const auto [line_x, line_y] : rasterize_line({from, to}, shape)) {
      for (const auto [y, x] :
           std::views::cartesian_product(std::views::iota(line_y - radius, line_y + radius + 1),
                                         std::views::iota(line_x - radius, line_x + radius + 1))) {
        if (!shape.contains(x, y) || !channel_cells.contains(shape.get_index(x, y))) continue;
        const std::int32_t index = indices[channel_cells.get_index(shape.get_index(x, y))];
        if (const auto fraction = intersect_link(network, index, from, to)) {
          crossings.emplace(index, LinkCrossing{index, line_index, segment_index, *fraction,
                                                interpolate_vertex(from, to, *fraction)});
        }
      }
    }
  };
  for (std::size_t line_index = 0; line_index < lines.size(); ++line_index) {
    for (std::size_t i = 0; i + 1 < lines[line_index].size(); ++i) intersect_segment(line_index, i);
    progress(static_cast<double>(line_index) / static_cast<double>(lines.size()));
  }
  return crossings;
}

/// Metres from the centre of `cell` to the nearest of the segments that join `vertices`.
double get_distance_to_segments(const GridContext& context, CellIndex cell,
                                std::span<const Vertex> vertices) {
  const Vertex centre{context.shape().get_x(cell) + 0.5, context.shape().get_y(cell) + 0.5};
  double distance = INFINITY;
  for (const auto [from, to] : vertices | std::views::pairwise) {
    const Vertex span{to.x - from.x, to.y - from.y};
    const double product = (centre.x - from.x) * span.x + (centre.y - from.y) * span.y;
    const double fraction = product > 0 ? std::min(product / (span.x * span.x + span.y * span.y), 1.0) : 0;
    distance =
        std::min(distance, get_distance_to_cell(context, interpolate_vertex(from, to, fraction), cell));
  }
  return distance;
}

/// Whether the channel stays within `max_offset` metres of the line until it crosses that line again.
bool runs_along_line(const Network& network, const std::vector<Vertex>& line, const LinkCrossing& upper,
                     const LinkCrossing& lower, double max_offset) {
  const auto [first, last] = std::minmax(upper.segment_index, lower.segment_index);
  const auto vertices = std::span(line).subspan(first, last - first + 2);
  for (auto i = upper.channel_index; i != lower.channel_index; i = network.cells[i].next) {
    if (get_distance_to_segments(network.context, network.cells[i].cell, vertices) > max_offset) return false;
  }
  return true;
}

struct CrossingCandidate {
  LinkCrossing link;
  double area = 0;
  std::int32_t next_channel_index = -1;  ///< That of the next candidate downstream.
};

/// Returns the crossings from the largest down, without those of channels that go on along their line.
std::vector<CrossingCandidate> list_crossing_candidates(const DrainedNetwork& drained, const RoadLines& lines,
                                                        double max_offset, const Progress& progress) {
  const Network& network = drained.network;
  const auto crossings = intersect_network(network, lines, progress);
  std::vector<CrossingCandidate> candidates;
  // The first crossing, and the first candidate, at or below each channel cell.
  const auto next_indices =
      network.context.make_vector<std::array<std::int32_t, 2>>(network.cells.size(), {-1, -1});
  for (const Reach& reach : network.reaches) {
    for (auto i = reach.last - 1; i >= reach.first; --i) {
      if (network.cells[i].next >= 0) next_indices[i] = next_indices[network.cells[i].next];
      const auto entry = crossings.find(i);
      if (entry == crossings.end()) continue;
      const LinkCrossing& link = entry->second;
      auto& [next_crossing, next_candidate] = next_indices[i];
      const auto lower = crossings.find(std::exchange(next_crossing, i));
      if (lower != crossings.end() && lower->second.line_index == link.line_index &&
          runs_along_line(network, lines[link.line_index], link, lower->second, max_offset)) {
        continue;
      }
      candidates.push_back({link, drained.catchments[i].area, std::exchange(next_candidate, i)});
    }
  }
  // Of equal areas, the one downstream stays first.
  std::ranges::stable_sort(candidates, std::greater{}, &CrossingCandidate::area);
  return candidates;
}

struct Culvert {
  LinkCrossing link;
  double area = 0;
  std::vector<CellIndex> merged_cells;
};

/// Adds each candidate to the nearest culvert within `spacing` metres, or else makes it a new one.
std::vector<Culvert> group_crossings(const Network& network, const std::vector<CrossingCandidate>& candidates,
                                     double spacing) {
  const GridContext& context = network.context;
  std::vector<Culvert> culverts;
  std::multimap<double, std::size_t> culverts_by_y;
  std::unordered_map<std::int32_t, std::size_t> culvert_by_channel_index;
  for (const auto& [link, area, next_channel_index] : candidates) {
    const CellIndex cell = network.cells[link.channel_index].cell;
    const int x = context.shape().get_x(cell);
    const int y = context.shape().get_y(cell);
    const Spacing& cell_size = context.get_spacing(x, y);
    const double row_radius = spacing * cell_size.dx / cell_size.area;
    std::size_t nearest = culverts.size();
    double min_distance = spacing;
    for (auto entry = culverts_by_y.lower_bound(link.position.y - row_radius);
         entry != culverts_by_y.end() && entry->first <= link.position.y + row_radius; ++entry) {
      const Vertex other = culverts[entry->second].link.position;
      const double distance =
          context.get_distance(x, y, other.x - link.position.x, other.y - link.position.y);
      if (distance >= min_distance) continue;
      min_distance = distance;
      nearest = entry->second;
    }
    culvert_by_channel_index[link.channel_index] = nearest;
    if (nearest == culverts.size()) {
      culverts.push_back({link, area, {}});
      culverts_by_y.emplace(link.position.y, nearest);
    } else if (next_channel_index < 0 || culvert_by_channel_index.at(next_channel_index) != nearest) {
      culverts[nearest].area += area;
      culverts[nearest].merged_cells.push_back(cell);
    }
  }
  return culverts;
}

}  // namespace

RoadCrossings find_road_crossings(const DrainedNetwork& drained,
                                  const std::vector<std::vector<Vertex>>& lines, double spacing,
                                  double min_area, const Progress& progress) {
  const Network& network = drained.network;
  auto culverts =
      group_crossings(network, list_crossing_candidates(drained, lines, spacing / 2, progress), spacing);
  std::erase_if(culverts, [&](const Culvert& culvert) { return culvert.area < min_area; });
  std::ranges::stable_sort(culverts, {}, [](const Culvert& culvert) {
    return std::tuple(culvert.link.line_index, culvert.link.segment_index, culvert.link.segment_fraction);
  });
  RoadCrossings crossings;
  for (const Culvert& culvert : culverts) {
    for (const CellIndex cell : culvert.merged_cells)
      crossings.merged_outlets.push_back({cell, crossings.cells.size()});
    crossings.positions.push_back(culvert.link.position);
    crossings.line_indices.push_back(culvert.link.line_index);
    crossings.cells.push_back(network.cells[culvert.link.channel_index].cell);
  }
  return crossings;
}

}  // namespace thalweg
