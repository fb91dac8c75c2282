#include "algorithms/streamlines/lines.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "execution/row_tile.hpp"
#include "execution/tile_passes.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// A line may run this many rows past its tile, so that one along the border does not keep changing tiles.
constexpr int tile_overlap_rows = 32;
/// Vertices less than this many cells apart are merged, as where a line grazes a corner.
constexpr double vertex_tolerance = 1e-5;

}  // namespace

std::size_t get_max_batch_steps(const GridContext& context, const LineSettings& settings) {
  const auto& scratch = context.device().scratch();
  return scratch ? std::min(settings.max_batch_steps, scratch->get_memory_budget_bytes() / 32)
                 : settings.max_batch_steps;
}

Lines::Lines(TracingField tracing_field, HostView<const float> level, std::span<const LinePoint> seeds,
             LineSettings settings, Progress check_cancelled)
    : tracing_field_(std::move(tracing_field)),
      level_(std::move(level)),
      settings_(std::move(settings)),
      check_cancelled_(std::move(check_cancelled)) {
  const GridContext& context = tracing_field_.field.context;
  for (const LinePoint& seed : seeds) {
    const int x = std::min(static_cast<int>(seed.x), context.shape().column_count - 1);
    const int y = std::min(static_cast<int>(seed.y), context.shape().row_count - 1);
    seeds_.push_back({x, y, static_cast<float>(seed.x - x), static_cast<float>(seed.y - y)});
  }
  settings_.max_batch_steps = get_max_batch_steps(context, settings_);
  const std::size_t capacity = settings_.expected_max_steps * seeds.size() <= settings_.max_batch_steps
                                   ? settings_.expected_max_steps
                                   : 0;
  for (std::size_t i = 0; capacity > 0 && i < seeds.size(); ++i) offsets_.push_back(i * capacity);
  states_ = trace_lines(seeds_, capacity, capacity * seeds.size());
  if (get_max_step_count() > capacity) offsets_.clear();
}

std::vector<LineState> Lines::trace_lines(std::span<const SubcellPosition> seeds,
                                          std::size_t max_recorded_steps, std::size_t total_step_count) {
  const GridContext& context = tracing_field_.field.context;
  steps_ = {};
  const Buffer<std::uint16_t> steps(context.device().with_scratch(nullptr), total_step_count + 1);
  const auto tiles = split_into_tiles(context);
  const double max_length = settings_.max_length.value_or(std::numeric_limits<double>::infinity());
  std::vector<LineState> lines;
  std::vector<std::vector<std::uint32_t>> pending(tiles.size());
  const auto enqueue = [&](std::uint32_t i) { pending[lines[i].end.y / tiles[0].bottom].push_back(i); };
  for (std::uint32_t i = 0; i < seeds.size(); ++i) {
    lines.push_back({seeds[i]});
    enqueue(i);
  }
  const auto trace_tile = [&](std::size_t index) {
    const auto line_indices = std::exchange(pending[index], {});
    RowTile tile(context, tiles[index], tile_overlap_rows);
    const Device& device = tile.context().device();
    const Buffer states = transform_indices(device, line_indices, [&](std::size_t i) { return lines[i]; });
    const auto step_offsets =
        offsets_.empty()
            ? Buffer<std::uint64_t>()
            : transform_indices(device, line_indices, [&](std::size_t i) { return offsets_[i]; });
    Queue(device, line_indices.size(), settings_.schedule)
        .run(device.load_kernel("algorithms/streamlines/lines.cl", "trace_lines"), check_cancelled_,
             tile.context().shape(), tile.context().spacings(), tile.bind_argument(tracing_field_.field.flow),
             tile.bind_argument(settings_.stop_cells), static_cast<float>(max_length),
             tracing_field_.uphill ? 1 : 0, states, step_offsets,
             static_cast<std::uint32_t>(max_recorded_steps), steps);
    const auto updated = states.map_for_reading();
    for (std::size_t i = 0; i < line_indices.size(); ++i) {
      lines[line_indices[i]] = updated[i];
      if (updated[i].termination == TERMINATION_TILE_BORDER) enqueue(line_indices[i]);
    }
  };
  visit_tiles_until_stable(
      context, [&](std::size_t index) { return !pending[index].empty(); },
      [&](std::span<const std::size_t> indices) { std::ranges::for_each(indices, trace_tile); });
  steps_ = steps.map_for_reading();
  return lines;
}

void Lines::record_batch(std::size_t first) {
  first_recorded_ = first;
  offsets_.clear();
  std::uint64_t total = 0;
  for (const LineState& state : std::span(states_).subspan(first)) {
    if (!offsets_.empty() && total + state.step_count > settings_.max_batch_steps) break;
    offsets_.push_back(total);
    total += state.step_count;
  }
  trace_lines(std::span(seeds_).subspan(first, offsets_.size()), total, total);
}

/// Z is interpolated bilinearly between cell centres, and extrapolated linearly past the data's edge.
LinePoint Lines::make_vertex(const SubcellPosition& position) const {
  const Shape& shape = tracing_field_.field.context.shape();
  const CellIndex cell = shape.get_index(position.x, position.y);
  const CellIndex x_stride = position.u < 0.5F ? -1 : 1;
  const CellIndex y_stride = position.v < 0.5F ? -shape.pitch : shape.pitch;
  const double centre = level_[cell];
  const auto get_rise = [&](CellIndex step) {
    if (!std::isnan(level_[cell + step])) return level_[cell + step] - centre;
    return std::isnan(level_[cell - step]) ? 0 : centre - level_[cell - step];
  };
  const double rise_x = get_rise(x_stride);
  const double rise_y = get_rise(y_stride);
  const double twist = level_[cell + x_stride + y_stride] - centre - rise_x - rise_y;
  const double u = std::abs(position.u - 0.5);
  const double v = std::abs(position.v - 0.5);
  return {position.x + double{position.u}, position.y + double{position.v},
          centre + u * rise_x + v * rise_y + (std::isnan(twist) ? 0 : u * v * twist)};
}

double Lines::get_mean_vertex_count() const {
  double step_count = 0;
  for (const LineState& state : states_) step_count += state.step_count;
  return step_count / static_cast<double>(states_.size()) + 2;
}

std::size_t Lines::get_max_step_count() const {
  return states_.empty() ? 0 : std::ranges::max(states_, {}, &LineState::step_count).step_count;
}

Line Lines::get_line(std::size_t index) {
  if (index < first_recorded_ || index >= first_recorded_ + offsets_.size()) record_batch(index);
  const LineState& state = states_[index];
  Line line{{}, state.length, static_cast<TerminationReason>(state.termination)};
  line.vertices.reserve(state.step_count + 2);
  line.vertices.push_back(make_vertex(seeds_[index]));
  const auto append_vertex = [&](const SubcellPosition& position) {
    const LinePoint last = line.vertices.back();
    LinePoint next = make_vertex(position);
    // In a valley, interpolation lifts the surface above the floor, so z is kept monotonic.
    next.z = tracing_field_.uphill ? std::max(next.z, last.z) : std::min(next.z, last.z);
    if (std::abs(next.x - last.x) + std::abs(next.y - last.y) > vertex_tolerance)
      line.vertices.push_back(next);
  };

  SubcellPosition position = seeds_[index];
  for (const std::uint16_t step : steps_.subspan(offsets_[index - first_recorded_], state.step_count)) {
    const int columns = step_x[step & 7];
    const int rows = step_y[step & 7];
    const float along_face = static_cast<float>(step >> STEP_NEIGHBOUR_BITS) / float{STEP_POSITION_SCALE};
    position.u = columns == 0 ? along_face : static_cast<float>(columns > 0);
    position.v = rows == 0 ? along_face : static_cast<float>(rows > 0);
    append_vertex(position);
    position.x += columns;
    position.y += rows;
  }
  // At the data's edge and at the shore, the last step already gives the end point.
  if (state.termination != TERMINATION_OUTLET && state.termination != TERMINATION_EDGE)
    append_vertex(state.end);
  return line;
}

}  // namespace thalweg
