#include "algorithms/channels/network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/drainage/flow.h"
#include "algorithms/landscape_program.hpp"
#include "grid/neighbours.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

std::span<ChannelCell> get_reach_cells(const Network& network, const Reach& reach) {
  return network.cells.subspan(reach.first, reach.last - reach.first);
}

/// Splits each traced path into reaches at its confluences and shores, from downstream to upstream, and sets
/// the flags.
void split_into_reaches(Network& network) {
  auto& cells = network.cells;
  const auto inflows = network.context.make_vector<std::uint8_t>(cells.size());
  for (const auto& cell : cells) {
    if (cell.next >= 0) ++inflows[cell.next];
  }
  for (std::int32_t head = 0, tail = 0; tail < std::ssize(cells); head = ++tail) {
    while (cells[tail].next == tail + 1) ++tail;
    for (auto first = tail, last = tail + 1; first >= head; --first) {
      const auto water_body_id = cells[first].water_body_id;
      if (water_body_id != 0) cells[first].flags |= channel_flag::water;
      if (water_body_id == 0 && inflows[first] == 0) cells[first].flags |= channel_flag::head;
      if (inflows[first] > 1) cells[first].flags |= channel_flag::confluence;
      if (cells[first].next < 0) cells[first].flags |= channel_flag::tail;
      if (first > head && inflows[first] == 1 && cells[first - 1].water_body_id == water_body_id) continue;
      network.reaches.push_back({.first = first, .last = last});
      last = first;
    }
  }
}

/// Smooths the line through a reach's cell centres, and measures it. Each vertex stays within `max_offset`
/// cells of its centre on each axis, so lines cannot cross.
void smooth_reach(Network& network, Reach& reach) {
  constexpr int pass_count = 6;
  constexpr double max_offset = 0.45;
  const Shape& shape = network.context.shape();
  const auto cells = get_reach_cells(network, reach);
  const ChannelCell& last = cells.back();
  reach.end = get_cell_centre(shape, last.next >= 0 ? network.cells[last.next].cell : last.cell);
  if (last.next < 0 && last.direction < FLAT) {
    reach.end = {reach.end.x + 0.5 * step_x[last.direction], reach.end.y + 0.5 * step_y[last.direction]};
  } else if (last.next < 0) {
    reach.end.x += 0.01;  // A reach that is only a sink still needs a line with two ends.
  }

  std::vector<Vertex> centres;
  centres.reserve(cells.size());
  for (auto& cell : cells) centres.push_back(cell.position = get_cell_centre(shape, cell.cell));
  const auto get_next_vertex = [&](std::size_t i) {
    return i + 1 < cells.size() ? cells[i + 1].position : reach.end;
  };
  const auto blend = [&](double previous, double current, double next, double centre) {
    return std::clamp((previous + 2 * current + next) / 4, centre - max_offset, centre + max_offset);
  };
  for (int pass = 0; pass < pass_count; ++pass) {
    Vertex previous = cells[0].position;
    for (std::size_t i = 1; i < cells.size(); ++i) {
      const Vertex current = cells[i].position;
      cells[i].position = {blend(previous.x, current.x, get_next_vertex(i).x, centres[i].x),
                           blend(previous.y, current.y, get_next_vertex(i).y, centres[i].y)};
      previous = current;
    }
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i].step_length = network.context.get_distance(
        static_cast<int>(centres[i].x), static_cast<int>(centres[i].y),
        get_next_vertex(i).x - cells[i].position.x, get_next_vertex(i).y - cells[i].position.y);
    reach.length += cells[i].step_length;
  }
}

/// Cuts each reach into the fewest parts of about equal length that are no longer than `max_length` metres.
SpillableVector<Reach> cut_into_segments(const Network& network, double max_length) {
  auto segments = network.context.make_vector<Reach>();
  for (const Reach& reach : network.reaches) {
    const double target_length = reach.length / std::ceil(reach.length / max_length);
    Reach segment{.last = reach.last, .end = reach.end};
    double covered_length = 0;
    for (auto i = reach.last - 1, count = 1; i >= reach.first; --i) {
      const ChannelCell& cell = network.cells[i];
      segment.first = i;
      segment.length += cell.step_length;
      covered_length += cell.step_length;
      if (i > reach.first && covered_length + network.cells[i - 1].step_length / 2 < count * target_length)
        continue;
      segments.push_back(segment);
      segment = {.last = i, .end = cell.position};
      ++count;
    }
  }
  return segments;
}

/// Sets the values that depend on the reach downstream: its index, the end level and the distance to the
/// outlet.
void propagate_upstream(Network& network) {
  parallel_for_each(std::ssize(network.reaches), [&](std::int32_t index) {
    for (ChannelCell& cell : get_reach_cells(network, network.reaches[index])) cell.reach = index;
  });
  for (Reach& reach : network.reaches) {
    const ChannelCell& last = network.cells[reach.last - 1];
    reach.end_level = last.level;
    if (last.next < 0) continue;
    reach.downstream = network.cells[last.next].reach;
    const Reach& downstream = network.reaches[reach.downstream];
    reach.end_level = std::max(network.cells[last.next].level, downstream.end_level);
    reach.outlet_distance = downstream.outlet_distance + downstream.length;
  }
  parallel_for_each(std::ssize(network.reaches), [&](std::size_t index) {
    const Reach& reach = network.reaches[index];
    for (ChannelCell& cell : get_reach_cells(network, reach))
      cell.level = std::max(cell.level, reach.end_level);
  });
}

/// The mask of the neighbours that lie clockwise from `inflow_side` to `outflow_side`: the left bank on a
/// map.
std::uint8_t get_left_bank_mask(int inflow_side, int outflow_side) {
  const auto mask = static_cast<std::uint8_t>((1 << ((outflow_side - inflow_side - 1) & 7)) - 1);
  return std::rotl(mask, inflow_side + 1);
}

/// Sets the values that depend on the reaches upstream: stream orders, the distance from the farthest head,
/// and the banks.
void propagate_downstream(Network& network) {
  struct Inflows {
    std::int32_t major = -1;  ///< The last cell of the major inflow.
    std::int32_t strahler = 0;
    std::int32_t max_order_count = 0;
    std::int32_t shreve = 0;
  };
  auto& cells = network.cells;
  const auto inflows = network.context.make_vector<Inflows>(network.reaches.size());
  const auto dominates = [](const ChannelCell& a, const ChannelCell& b) {
    const double distance_difference = a.head_distance + a.step_length - (b.head_distance + b.step_length);
    return std::abs(distance_difference) > 1e-6 ? distance_difference > 0 : a.flow_area > b.flow_area;
  };
  for (auto index = std::ssize(network.reaches) - 1; index >= 0; --index) {
    Reach& reach = network.reaches[index];
    const Inflows& above = inflows[index];
    reach.strahler = std::max(above.strahler + (above.max_order_count > 1 ? 1 : 0), 1);
    reach.shreve = std::max(above.shreve, 1);
    for (auto i = reach.first, upper = above.major; i < reach.last; upper = i++) {
      const int inflow_direction = upper >= 0 ? cells[upper].direction : cells[i].direction % 8;
      if (upper >= 0) cells[i].head_distance = cells[upper].head_distance + cells[upper].step_length;
      cells[i].left_bank = get_left_bank_mask(
          get_opposite(inflow_direction), cells[i].direction < FLAT ? cells[i].direction : inflow_direction);
    }
    if (reach.downstream < 0) continue;
    Inflows& below = inflows[reach.downstream];
    if (below.major < 0 || dominates(cells[reach.last - 1], cells[below.major])) below.major = reach.last - 1;
    if (reach.strahler > below.strahler) below.max_order_count = 0;
    below.strahler = std::max(below.strahler, reach.strahler);
    below.max_order_count += reach.strahler == below.strahler ? 1 : 0;
    below.shreve += reach.shreve;
  }
  for (Reach& reach : network.reaches) {
    if (reach.downstream < 0) continue;
    const bool is_major = inflows[reach.downstream].major == reach.last - 1;
    reach.hack = network.reaches[reach.downstream].hack + (is_major ? 0 : 1);
    ChannelCell& last = cells[reach.last - 1];
    if ((cells[last.next].flags & channel_flag::confluence) == 0) continue;
    last.flags |= is_major ? channel_flag::major_inflow : channel_flag::minor_inflow;
  }
}

/// Sets Reach::basin. Only the main stem divides a lake's basin into flanks, so both banks of a branch take
/// the side on which it joins.
void assign_basins(Network& network) {
  const auto last_reaches = network.context.make_vector<std::int32_t>(network.water.bodies.size(), -1);
  for (std::int32_t index = 0; index < std::ssize(network.reaches); ++index) {
    Reach& reach = network.reaches[index];
    reach.basin = index;
    const ChannelCell& last = network.cells[reach.last - 1];
    if (last.water_body_id == 0 || network.water.bodies[last.water_body_id - 1].kind != WaterKind::lake)
      continue;
    auto& last_reach = last_reaches[last.water_body_id - 1];
    if (last_reach < 0) last_reach = index;
    reach.basin = last_reach;
    if (last.next < 0 || reach.hack == network.reaches[last_reach].hack) continue;
    const bool is_left = (network.cells[last.next].left_bank >> get_opposite(last.direction) & 1) != 0;
    for (auto i = reach.first; i < reach.last; ++i) network.cells[i].left_bank = is_left ? all_left : 0;
  }
}

}  // namespace

Network build_network(const Drainage& drainage, const Accumulation& accumulation, const TraceRequest& request,
                      std::optional<double> segment_length) {
  const GridContext& context = drainage.field.context;
  Network network{context, {}, context.make_vector<Reach>(), drainage.water};
  auto& cells = network.cells;
  {
    const auto links = trace_channels(drainage, accumulation, request);
    cells = context.generate_vector(links.size(), [&](std::size_t i) { return ChannelCell{links[i]}; });
  }
  const auto get_cell = [&](std::size_t i) { return cells[i].cell; };
  gather_cells(context, landscape_program, drainage.level, cells.size(), get_cell,
               [&](std::size_t i, float level) { cells[i].level = level; });
  gather_cells(context, landscape_program, accumulation.area, cells.size(), get_cell,
               [&](std::size_t i, float area) { cells[i].flow_area = area; });
  if (!network.water.runs.empty()) {
    parallel_for_each(std::ssize(cells), [&](std::size_t i) {
      cells[i].water_body_id =
          network.water.find_id(context.shape().get_x(cells[i].cell), context.shape().get_y(cells[i].cell));
    });
  }
  split_into_reaches(network);
  parallel_for_each(std::ssize(network.reaches),
                    [&](std::int64_t i) { smooth_reach(network, network.reaches[i]); });
  if (segment_length) network.reaches = cut_into_segments(network, *segment_length);
  propagate_upstream(network);
  propagate_downstream(network);
  assign_basins(network);
  return network;
}

}  // namespace thalweg
