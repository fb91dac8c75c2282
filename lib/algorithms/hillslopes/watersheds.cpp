#include "algorithms/hillslopes/watersheds.hpp"

#include <unordered_map>

namespace thalweg {
namespace {

std::vector<std::int32_t> sort_upstream_first(const std::vector<PourPoint>& points) {
  std::vector<std::int32_t> pending_counts(points.size() + 1);
  for (const PourPoint& point : points) ++pending_counts[point.downstream];
  std::vector<std::int32_t> labels;
  for (const PourPoint& point : points) {
    if (point.label != 0 && pending_counts[point.label] == 0) labels.push_back(point.label);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::int32_t downstream = points[labels[i] - 1].downstream;
    if (downstream != 0 && --pending_counts[downstream] == 0) labels.push_back(downstream);
  }
  return labels;
}

}  // namespace

DrainedNetwork drain_to_network(const Drainage& drainage, Network network, const Progress& progress) {
  DrainageTargets targets = find_drainage_targets(drainage.field, network, progress);
  auto catchments = measure_catchments(drainage, network, targets);
  return {std::move(network), std::move(targets), std::move(catchments)};
}

double get_distance_to_cell(const GridContext& context, Vertex point, CellIndex cell) {
  const int x = context.shape().get_x(cell);
  const int y = context.shape().get_y(cell);
  return context.get_distance(x, y, x + 0.5 - point.x, y + 0.5 - point.y);
}

GridContext restrict_to_labelled_rows(const GridContext& context, const Watersheds& watersheds) {
  if (context.tiling() != nullptr) return context;
  Shape shape = context.shape();
  shape.interior_rows = watersheds.rows;
  return {context.device(), shape, context.spacing_table()};
}

Watersheds delineate_watersheds(const Drainage& drainage, const DrainedNetwork& drained,
                                const std::vector<Vertex>& points, const SpillableVector<CellIndex>& cells,
                                const std::vector<MergedOutlet>& merged_outlets) {
  const Network& network = drained.network;
  const Shape& shape = network.context.shape();
  std::unordered_map<CellIndex, std::int32_t> id_by_cell;
  for (std::int32_t i = 0; i < std::ssize(cells); ++i) id_by_cell.emplace(cells[i], i + 1);
  for (const auto& [cell, index] : merged_outlets) id_by_cell.emplace(cell, index + 1);

  Watersheds watersheds{.points = std::vector<PourPoint>(points.size()),
                        .channel_labels = network.context.make_vector<std::int32_t>(network.cells.size()),
                        .rows = drained.window_rows.value_or(shape.interior_rows)};
  const auto& labels = watersheds.channel_labels;
  // Reaches are listed downstream first, so each cell can inherit the label of the next.
  for (const Reach& reach : network.reaches) {
    for (auto i = reach.last - 1; i >= reach.first; --i) {
      const ChannelCell& link = network.cells[i];
      const std::int32_t next_label = link.next < 0 ? 0 : labels[link.next];
      const auto entry = id_by_cell.find(link.cell);
      labels[i] = entry == id_by_cell.end() ? next_label : entry->second;
      if (labels[i] == 0) continue;
      PourPoint& point = watersheds.points[labels[i] - 1];
      point.area += drained.catchments[i].direct_area;
      point.has_edge_inflow = point.has_edge_inflow || drained.catchments[i].has_edge_inflow;
      if (link.cell != cells[labels[i] - 1]) continue;
      point.downstream = next_label;
      point.label = labels[i];
      point.channel_index = i;
    }
  }
  watersheds.upstream_first = sort_upstream_first(watersheds.points);
  watersheds.merge_downstream([&](std::int32_t downstream_label, std::int32_t label) {
    PourPoint& downstream = watersheds.points[downstream_label - 1];
    downstream.area += watersheds.points[label - 1].area;
    downstream.has_edge_inflow = downstream.has_edge_inflow || watersheds.points[label - 1].has_edge_inflow;
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    PourPoint& point = watersheds.points[i] = watersheds.points[id_by_cell[cells[i]] - 1];
    point.position = {shape.get_x(cells[i]) + 0.5, shape.get_y(cells[i]) + 0.5};
    point.snap_distance = get_distance_to_cell(network.context, points[i], cells[i]);
  }
  watersheds.labels =
      label_by_target(drainage.field, drained.targets,
                      network.make_table<std::int32_t>([&](std::size_t i) { return labels[i]; }));
  return watersheds;
}

}  // namespace thalweg
