#include "algorithms/hillslopes/longest_paths.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "algorithms/hillslopes/label_runs.hpp"

namespace thalweg {
namespace {

/// Whether flow leaves its watershed from channel cell `index`.
bool is_watershed_outlet(const Network& network, const Watersheds& watersheds, std::int32_t index) {
  const std::int32_t next = network.cells[index].next;
  return next < 0 || watersheds.channel_labels[next] != watersheds.channel_labels[index];
}

/// Metres from each channel cell, and then each shore cell, to the outlet of its watershed.
SpillableVector<double> measure_remaining_distances(const DrainedNetwork& drained,
                                                    const Watersheds& watersheds) {
  const Network& network = drained.network;
  auto distances = network.context.make_vector<double>(network.cells.size());
  for (const Reach& reach : network.reaches) {
    for (auto i = reach.last - 1; i >= reach.first; --i) {
      if (!is_watershed_outlet(network, watersheds, i))
        distances[i] = network.cells[i].step_length + distances[network.cells[i].next];
    }
  }
  for (const ShoreCell& shore : drained.targets.shores) {
    const std::int32_t index = shore.channel_target / 2 - 1;
    distances.push_back(index < 0 ? 0
                                  : distances[index] + get_distance_to_cell(network.context,
                                                                            network.cells[index].position,
                                                                            shore.cell));
  }
  return distances;
}

struct FarthestCell {
  double distance = -1;  ///< Metres to the outlet. Negative if the watershed has no cell with data.
  CellIndex cell = 0;
};

/// For each label, without the nested watersheds.
std::vector<FarthestCell> find_farthest_cells(const DrainedNetwork& drained, const Watersheds& watersheds,
                                              const SpillableVector<double>& remaining_distances,
                                              const Progress& progress) {
  const auto targets = drained.targets.target.map_for_reading();
  const auto target_distances = drained.targets.distance.map_for_reading();
  std::vector<FarthestCell> farthest_cells(watersheds.points.size() + 1);
  reduce_label_runs(
      watersheds.labels, progress,
      [&](const LabelRun& run) {
        const auto run_targets = run.get_values(targets);
        const auto run_distances = run.get_values(target_distances);
        FarthestCell farthest;
        for (int i = 0; i < std::ssize(run_targets); ++i) {
          const double distance = run_distances[i] + remaining_distances[run_targets[i] / 2 - 1];
          if (distance > farthest.distance) farthest = {distance, run.first_cell + i};
        }
        return farthest;
      },
      [&](std::int32_t label, const FarthestCell& candidate) {
        if (candidate.distance > farthest_cells[label].distance) farthest_cells[label] = candidate;
      },
      watersheds.rows);
  return farthest_cells;
}

/// Appends the channel line from cell `index` to the outlet of its watershed, and sets the distances after
/// the first vertex.
void extend_to_outlet(std::vector<PathVertex>& path, const Network& network, const Watersheds& watersheds,
                      std::int32_t index) {
  const Shape& shape = network.context.shape();
  for (; !is_watershed_outlet(network, watersheds, index); index = network.cells[index].next)
    path.push_back({network.cells[index].position, network.cells[index].level});
  const ChannelCell& outlet = network.cells[index];
  path.push_back({{shape.get_x(outlet.cell) + 0.5, shape.get_y(outlet.cell) + 0.5}, outlet.level});
  for (const auto [from, to] : path | std::views::pairwise) {
    const auto [x, y] = from.position;
    to.distance = from.distance +
                  network.context.get_distance(std::clamp(static_cast<int>(x), 0, shape.column_count - 1),
                                               std::clamp(static_cast<int>(y), 0, shape.row_count - 1),
                                               to.position.x - x, to.position.y - y);
  }
}

/// `distance` must be positive, and at most the path's length.
double interpolate_path_level(std::span<const PathVertex> path, double distance) {
  const auto after = std::ranges::lower_bound(path, distance, {}, &PathVertex::distance);
  const auto before = after - 1;
  return std::lerp(double{before->level}, double{after->level},
                   (distance - before->distance) / (after->distance - before->distance));
}

}  // namespace

LongestPaths::LongestPaths(const Drainage& drainage, const DrainedNetwork& drained,
                           const Watersheds& watersheds, const Progress& progress)
    : vertices_(drained.network.context.make_vector<PathVertex>()), sections_(watersheds.points.size() + 1) {
  const Network& network = drained.network;
  const auto farthest_cells =
      find_farthest_cells(drained, watersheds, measure_remaining_distances(drained, watersheds),
                          make_subrange_progress(progress, 0, 0.5));
  const HillslopeTracer tracer(drainage, drained, watersheds);
  // The longest continuation of a nested watershed's path so far, from that watershed's last vertex.
  std::vector<std::vector<PathVertex>> continuations(sections_.size());
  for (double done_count = 0; const std::int32_t label : watersheds.upstream_first) {
    const PourPoint& point = watersheds.points[label - 1];
    Section& section = sections_[label];
    std::vector<PathVertex> path = std::move(continuations[label]);
    const FarthestCell& farthest = farthest_cells[label];
    if (path.empty() || farthest.distance > path.back().distance) {
      auto trace = farthest.distance < 0 ? HillslopeTracer::Trace{.channel_index = point.channel_index}
                                         : tracer.trace_from(farthest.cell);
      extend_to_outlet(trace.vertices, network, watersheds, trace.channel_index);
      if (path.empty() || trace.vertices.back().distance > path.back().distance) {
        path = std::move(trace.vertices);
        section.upstream_label = 0;
      }
    }
    section.first = vertices_.size();
    vertices_.append(std::span<const PathVertex>(path).subspan(section.upstream_label == 0 ? 0 : 1));
    section.last = vertices_.size();
    progress(0.5 + 0.5 * ++done_count / static_cast<double>(sections_.size()));
    if (point.downstream == 0) continue;

    std::vector continuation{path.back()};
    extend_to_outlet(continuation, network, watersheds, network.cells[point.channel_index].next);
    auto& longest = continuations[point.downstream];
    if (!longest.empty() && longest.back().distance >= continuation.back().distance) continue;
    longest = std::move(continuation);
    sections_[point.downstream].upstream_label = label;
  }
}

std::vector<PathVertex> LongestPaths::get_path(std::int32_t label) const {
  std::vector<Section> sections;
  std::size_t vertex_count = 0;
  for (; label != 0; label = sections_[label].upstream_label) {
    sections.push_back(sections_[label]);
    vertex_count += sections_[label].last - sections_[label].first;
  }
  std::vector<PathVertex> path;
  path.reserve(vertex_count);
  for (const Section& section : sections | std::views::reverse)
    path.append_range(vertices_.subspan(section.first, section.last - section.first));
  return path;
}

PathMeasures measure_path(std::span<const PathVertex> path) {
  const double length = path.back().distance;
  const double drop = path.front().level - path.back().level;
  if (length == 0) return {length, drop, NAN, NAN};
  const double drop_1085 =
      interpolate_path_level(path, 0.15 * length) - interpolate_path_level(path, 0.9 * length);
  // Kirpich (1940), in metres and minutes.
  const double time = drop > 0 ? 0.0195 * std::pow(length, 0.77) * std::pow(drop / length, -0.385) : NAN;
  return {length, drop, drop_1085 / (0.75 * length), time};
}

}  // namespace thalweg
