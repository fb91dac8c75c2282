#include "algorithms/hillslopes/hillslope_tracer.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "algorithms/drainage/flow.h"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// The direction toward a cell's main faces, with |x| + |y| = 1, as flow.cl packs it. Zero for a link.
Vertex decode_face_direction(std::uint32_t flow) {
  constexpr std::uint32_t half_side = 64;
  if ((flow & NOT_FACES) == NOT_FACES) return {};
  const double x_fraction = static_cast<double>(flow & NOT_FACES) / (NOT_FACES - 1);
  return {(flow >> 16 & 0xff) >= half_side ? x_fraction : -x_fraction,
          flow >> 24 >= half_side ? 1 - x_fraction : x_fraction - 1};
}

/// Removes the grid's zigzag as channel lines do. The ends stay fixed.
void smooth_path(std::vector<PathVertex>& vertices) {
  constexpr int pass_count = 6;
  for (int pass = 0; pass < pass_count; ++pass) {
    Vertex previous = vertices.front().position;
    for (std::size_t i = 1; i + 1 < vertices.size(); ++i) {
      const Vertex current = vertices[i].position;
      const Vertex next = vertices[i + 1].position;
      vertices[i].position = {(previous.x + 2 * current.x + next.x) / 4,
                              (previous.y + 2 * current.y + next.y) / 4};
      previous = current;
    }
  }
}

}  // namespace

HillslopeTracer::HillslopeTracer(const Drainage& drainage, const DrainedNetwork& drained,
                                 const Watersheds& watersheds)
    : drained_(drained),
      watersheds_(watersheds),
      shape_(drained.network.context.shape()),
      flows_(drainage.field.flow.map_for_reading()),
      receivers_(drainage.field.receivers.map_for_reading()),
      levels_(drainage.level.map_for_reading()),
      targets_(drained.targets.target.map_for_reading()),
      labels_(watersheds.labels.map_for_reading()) {}

std::optional<std::int32_t> HillslopeTracer::find_channel_index(CellIndex cell) const {
  const auto& cells = drained_.network.cells;
  const std::int32_t index = targets_[cell] / 2 - 1;
  if (index >= 0 && index < std::ssize(cells) && cells[index].cell == cell) return index;
  return {};
}

std::vector<HillslopeTracer::Step> HillslopeTracer::list_next_steps(const Step& step) const {
  const auto& shores = drained_.targets.shores;
  unsigned receivers = receivers_[step.cell];
  Vertex direction = decode_face_direction(flows_[step.cell]);
  const auto shore_index = targets_[step.cell] / 2 - 1 - std::ssize(drained_.network.cells);
  if (shore_index >= 0 && shores[shore_index].cell == step.cell) {
    receivers = shores[shore_index].direction < 0 ? 0 : 1U << shores[shore_index].direction;
    direction = {};
  }
  const double left = shape_.get_x(step.cell);
  const double top = shape_.get_y(step.cell);
  // The multiples of `direction` at which the streamline reaches each main face.
  const auto get_face_time = [](double offset, double speed) {
    return speed == 0 ? INFINITY : ((speed > 0 ? 1 : 0) - offset) / speed;
  };
  const double x_time = get_face_time(step.position.x - left, direction.x);
  const double y_time = get_face_time(step.position.y - top, direction.y);
  const double time = std::min(x_time, y_time);
  const int exit_face = x_time <= y_time ? (direction.x > 0 ? 0 : 4) : (direction.y > 0 ? 2 : 6);

  std::vector<Step> steps;
  for (int k = 0; k < 8; ++k) {
    if ((receivers >> k & 1) == 0) continue;
    Vertex position{left + step_x[k] + 0.5, top + step_y[k] + 0.5};
    if (std::isfinite(time)) {
      position = {std::clamp(step.position.x + time * direction.x, left + step_x[k], left + step_x[k] + 1),
                  std::clamp(step.position.y + time * direction.y, top + step_y[k], top + step_y[k] + 1)};
    }
    steps.insert(k == exit_face ? steps.begin() : steps.end(),
                 {get_neighbour_index(shape_, step.cell, k), position});
  }
  return steps;
}

std::vector<HillslopeTracer::Step> HillslopeTracer::search_steps(CellIndex source) const {
  // A source lies on a divide, so its streamline can stray. The search then backtracks this often at most.
  constexpr std::size_t max_dead_end_count = 1 << 14;
  const std::int32_t label = labels_[source];
  std::unordered_set<CellIndex> dead_ends;
  std::vector<Step> steps{{source, {shape_.get_x(source) + 0.5, shape_.get_y(source) + 0.5}}};
  while (!steps.empty() && dead_ends.size() < max_dead_end_count) {
    const Step step = steps.back();
    const auto channel_index = find_channel_index(step.cell);
    if (channel_index && watersheds_.channel_labels[*channel_index] == label) return steps;
    auto next_steps = channel_index ? std::vector<Step>() : list_next_steps(step);
    std::erase_if(next_steps, [&](const Step& next) { return dead_ends.contains(next.cell); });
    if (next_steps.empty()) {
      dead_ends.insert(step.cell);
      steps.pop_back();
      continue;
    }
    const auto inside =
        std::ranges::find_if(next_steps, [&](const Step& next) { return labels_[next.cell] == label; });
    steps.push_back(inside != next_steps.end() ? *inside : next_steps.front());
  }
  return {};
}

HillslopeTracer::Trace HillslopeTracer::trace_from(CellIndex source) const {
  const auto& cells = drained_.network.cells;
  auto steps = search_steps(source);
  if (steps.empty()) {
    // Join the source straight to its drainage target.
    std::int32_t index = targets_[source] / 2 - 1;
    if (index >= std::ssize(cells))
      index = drained_.targets.shores[index - cells.size()].channel_target / 2 - 1;
    steps = {{source, {shape_.get_x(source) + 0.5, shape_.get_y(source) + 0.5}}, {cells[index].cell, {}}};
  }
  Trace trace{.channel_index = targets_[steps.back().cell] / 2 - 1};
  steps.back().position = cells[trace.channel_index].position;
  for (const Step& step : steps) trace.vertices.push_back({step.position, levels_[step.cell]});
  smooth_path(trace.vertices);
  trace.vertices.pop_back();
  return trace;
}

}  // namespace thalweg
