#include "algorithms/hillslopes/snapping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "algorithms/drainage/flow.h"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// A stream's share of the area at a confluence, above which the channel below counts as the same stream.
constexpr double min_continuing_share = 2.0 / 3;
/// The usual difference between a published area and a DEM's, as the logarithm of their ratio.
constexpr double expected_area_error = 0.1;
/// The greatest factor between two areas of the same catchment.
constexpr double max_area_ratio = 1.5;
/// Another stream is a rival if it has this share of the chosen stream's weight.
constexpr double min_rival_weight_share = 0.1;
/// Without an expected area, so is any stream within the radius that has this share of its area.
constexpr double min_rival_area_share = 0.5;
/// Each step toward a river's centreline uses a better estimate of the river's width.
constexpr int max_centreline_step_count = 8;

/// Calls `visit(cell, distance)` for the cell under `point`, and for all others within `radius` metres.
template <class Visitor>
void visit_nearby_cells(const GridContext& context, Vertex point, double radius, const Visitor& visit) {
  const Shape& shape = context.shape();
  const auto column = static_cast<int>(point.x);
  const auto row = static_cast<int>(point.y);
  const Spacing& spacing = context.get_spacing(column, row);
  const auto radius_cells = static_cast<int>(
      std::min<double>(radius / std::min(spacing.dx, spacing.dy) + 1, shape.column_count + shape.row_count));
  for (int y = std::max(row - radius_cells, 0); y <= std::min(row + radius_cells, shape.row_count - 1); ++y) {
    for (int x = std::max(column - radius_cells, 0);
         x <= std::min(column + radius_cells, shape.column_count - 1); ++x) {
      const double distance = get_distance_to_cell(context, point, shape.get_index(x, y));
      if (distance <= radius || (x == column && y == row)) visit(shape.get_index(x, y), distance);
    }
  }
}

/// The nearest of `candidates` that has at least half of their greatest area.
SnapCandidate find_nearest_major(const std::vector<SnapCandidate>& candidates) {
  const double min_area = std::ranges::max(candidates, {}, &SnapCandidate::area).area / 2;
  return std::ranges::min(candidates, {}, [&](const SnapCandidate& candidate) {
    return std::pair(candidate.area < min_area, candidate.distance);
  });
}

/// The relative likelihood that a point stands for `candidate`. A position of unknown accuracy has a density
/// that falls with the square of distance, and the grid resolves it to half a cell. Gauges favour larger
/// streams, here by the cube root of area, which is about how a channel's depth grows. A known area replaces
/// that term with Student's t distribution, whose tails let distance decide where no area matches.
double compute_weight(const SnapCandidate& candidate, double cell_area, std::optional<double> expected_area) {
  const double nearness = 1 / (candidate.distance * candidate.distance + cell_area / 4);
  if (!expected_area) return nearness * std::cbrt(candidate.area);
  const double mismatch = std::log(candidate.area / *expected_area) / expected_area_error;
  return nearness / std::pow(1 + mismatch * mismatch / 5, 3);
}

}  // namespace

bool matches_expected_area(double area, double expected_area) {
  return area <= max_area_ratio * expected_area && expected_area <= max_area_ratio * area;
}

PourPointSnapper::PourPointSnapper(const DrainedNetwork& drained, const Accumulation& accumulation,
                                   const WaterBodies& water)
    : context_(drained.network.context),
      water_(water),
      channel_cells_(context_),
      channel_entries_(context_.make_vector<ChannelEntry>(drained.network.cells.size())),
      area_(accumulation.area.map_for_reading()),
      directions_(accumulation.main_outflow.map_for_reading()) {
  const Network& network = drained.network;
  for (const ChannelCell& link : network.cells) channel_cells_.insert(link.cell);
  channel_cells_.assign_indices(context_);
  const auto get_entry = [&](std::int32_t link) -> ChannelEntry& {
    return channel_entries_[channel_cells_.get_index(network.cells[link].cell)];
  };
  // The sweep may split a stream between cells, so an estimate keeps the greatest area upstream. A sum of
  // inflows would count twice the flow that passes from one channel to another.
  const auto inflow_areas = context_.make_vector<double>(network.cells.size());
  for (const Reach& reach : network.reaches | std::views::reverse) {
    for (auto link = reach.first; link < reach.last; ++link) {
      const ChannelCell& cell = network.cells[link];
      const double area = drained.catchments.empty() ? std::max<double>(get_entry(link).area, cell.flow_area)
                                                     : drained.catchments[link].area;
      get_entry(link).area = area;
      if (cell.next < 0) continue;
      get_entry(cell.next).area = std::max(get_entry(cell.next).area, area);
      inflow_areas[cell.next] += area;
    }
  }
  for (const Reach& reach : network.reaches) {
    for (auto link = reach.last - 1; link >= reach.first; --link) {
      const auto next = network.cells[link].next;
      const double area = get_entry(link).area;
      const bool continues = next >= 0 && area > min_continuing_share * inflow_areas[next];
      get_entry(link) = {area, continues ? get_entry(next).stream : link};
    }
  }
}

std::optional<Snap> PourPointSnapper::snap_point(Vertex point, double radius,
                                                 std::optional<double> expected_area) const {
  const CellIndex point_cell =
      context_.shape().get_index(static_cast<int>(point.x), static_cast<int>(point.y));
  if (!expected_area && directions_[point_cell] < SEA && find_water_id(point_cell) != 0)
    return Snap{make_candidate(find_water_outlet(point_cell), 0)};

  std::vector<SnapCandidate> streams;
  std::vector<SnapCandidate> slopes;
  std::map<std::int32_t, std::pair<double, CellIndex>> nearest_water_cells;
  visit_nearby_cells(context_, point, radius, [&](CellIndex cell, double distance) {
    if (directions_[cell] >= SEA) return;
    if (const auto id = find_water_id(cell); id != 0) {
      auto& nearest = nearest_water_cells.try_emplace(id, distance, cell).first->second;
      nearest = std::min(nearest, {distance, cell});
    } else {
      (channel_cells_.contains(cell) ? streams : slopes).push_back(make_candidate(cell, distance));
    }
  });
  for (const auto& [distance, cell] : nearest_water_cells | std::views::values)
    streams.push_back(make_candidate(find_water_outlet(cell), distance));
  if (streams.empty() && slopes.empty()) return std::nullopt;
  if (streams.empty() && !expected_area) return Snap{find_nearest_major(slopes)};

  const double cell_area = context_.get_spacing(static_cast<int>(point.x), static_cast<int>(point.y)).area;
  const auto get_weight = [&](const SnapCandidate& candidate) {
    return compute_weight(candidate, cell_area, expected_area);
  };
  // A known area may be that of a gully above the heads. A cell beside a channel may carry most of the
  // channel's flow in the sweep, but its catchment is only the slope above it.
  if (expected_area) {
    std::erase_if(slopes, [&](const SnapCandidate& slope) {
      return channel_cells_.get_neighbour_mask(slope.cell) != 0 && !streams.empty();
    });
    const auto is_match = [&](const SnapCandidate& candidate) {
      return matches_expected_area(candidate.area, *expected_area);
    };
    if (streams.empty() || (std::ranges::none_of(streams, is_match) && std::ranges::any_of(slopes, is_match)))
      return Snap{std::ranges::max(slopes, {}, get_weight)};
  }
  Snap snap{std::ranges::max(streams, {}, get_weight)};
  std::erase_if(streams, [&](const SnapCandidate& other) {
    const bool is_large = !expected_area && other.area >= min_rival_area_share * snap.chosen.area;
    return other.stream == snap.chosen.stream ||
           (!is_large && get_weight(other) < min_rival_weight_share * get_weight(snap.chosen));
  });
  if (!streams.empty()) snap.rival = std::ranges::max(streams, {}, get_weight);
  return snap;
}

SnapCandidate PourPointSnapper::make_candidate(CellIndex cell, double distance) const {
  if (!channel_cells_.contains(cell)) return {cell, distance, area_[cell]};
  const auto [area, stream] = channel_entries_[channel_cells_.get_index(cell)];
  return {cell, distance, area, stream};
}

std::int32_t PourPointSnapper::find_water_id(CellIndex cell) const {
  return water_.find_id(context_.shape().get_x(cell), context_.shape().get_y(cell));
}

CellIndex PourPointSnapper::find_water_outlet(CellIndex cell) const {
  const auto id = find_water_id(cell);
  if (water_.bodies[id - 1].kind == WaterKind::river) return find_centreline(cell);
  while (directions_[cell] < FLAT) {
    const CellIndex next = get_neighbour_index(context_.shape(), cell, directions_[cell]);
    if (find_water_id(next) != id) break;
    cell = next;
  }
  return cell;
}

CellIndex PourPointSnapper::find_centreline(CellIndex cell) const {
  const Shape& shape = context_.shape();
  const auto id = find_water_id(cell);
  const Vertex start = get_cell_centre(shape, cell);
  for (int step = 0; step < max_centreline_step_count; ++step) {
    std::vector<SnapCandidate> candidates;
    visit_nearby_cells(
        context_, get_cell_centre(shape, cell), measure_water_width(cell),
        [&](CellIndex other, double /*distance*/) {
          if (find_water_id(other) == id)
            candidates.push_back(make_candidate(other, get_distance_to_cell(context_, start, other)));
        });
    const CellIndex previous = std::exchange(cell, find_nearest_major(candidates).cell);
    if (cell == previous) break;
  }
  return cell;
}

double PourPointSnapper::measure_water_width(CellIndex cell) const {
  const int x = context_.shape().get_x(cell);
  const int y = context_.shape().get_y(cell);
  const auto id = water_.find_id(x, y);
  const auto count_steps = [&](int k) {
    int count = 0;
    while (water_.find_id(x + (count + 1) * step_x[k], y + (count + 1) * step_y[k]) == id) ++count;
    return count;
  };
  double width = HUGE_VAL;
  for (int k = 0; k < 4; ++k) {
    width = std::min(width, (count_steps(k) + count_steps(get_opposite(k)) + 1) *
                                context_.get_distance(x, y, step_x[k], step_y[k]));
  }
  return width;
}

}  // namespace thalweg
