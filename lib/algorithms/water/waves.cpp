#include "algorithms/water/waves.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "algorithms/water/edges.hpp"
#include "algorithms/water/wave_forcing.h"

namespace thalweg {
namespace {

/// The number of rows that a work-item updates. It also reads the row above them and the one below.
int get_rows_per_item(const Device& device) { return device.is_cpu() ? 4 : 8; }

}  // namespace

WaveSolver::WaveSolver(const Terrain& terrain, WaveInputs inputs)
    : Solver(terrain.context),
      inputs_(std::move(inputs)),
      rows_per_item_(get_rows_per_item(terrain.context.device())),
      program_(make_water_program("algorithms/water/waves.cl", vector_width_,
                                  std::format("-DROWS_PER_ITEM={} -DHAS_WIND_PATTERN={:d}", rows_per_item_,
                                              !inputs_.wind_pattern.empty()))) {
  const Shape& shape = context().shape();
  std::vector<float> max_depths(context().spacing_table().size());
  {
    const auto bed = terrain.height.map_for_reading();
    const auto initial = inputs_.initial_height.map_for_reading();
    const auto rest_depths = rest_depth_.map_for_update();
    const auto levels = level_.map_for_update();
    for_each_host_cell(shape, [&](int x, int y) {
      const CellIndex cell = shape.get_index(x, y);
      // The level is rounded as the heights were, so that a lake's flat surface in a DEM is not under it.
      if (!(bed[cell] < static_cast<float>(inputs_.level))) return;
      rest_depths[cell] = static_cast<float>(inputs_.level - bed[cell]);
      float& block = max_depths[&context().get_spacing(x, y) - context().spacing_table().data()];
      block = std::max(block, rest_depths[cell]);
      levels[cell] = initial.empty() || std::isnan(initial[cell]) ? 0 : initial[cell];
    });
    for (const auto [x, y] : inputs_.wall_cells)
      rest_depths[shape.get_index(x, y)] = levels[shape.get_index(x, y)] = NAN;
  }
  create_boundaries(terrain);
  hold_levels(0);
  level_before_.copy_from(level_);
  max_level_.copy_from(level_);
  inputs_.initial_height = {};

  inputs_.coriolis.resize(max_depths.size());
  coriolis_ = {context().device(), inputs_.coriolis};
  double rate = 0;
  for (std::size_t i = 0; i < max_depths.size(); ++i) {
    if (max_depths[i] == 0) continue;
    const double wave_rate =
        std::sqrt(gravity * max_depths[i]) * get_wavenumber(context().spacing_table()[i]);
    rate = std::max(rate, std::hypot(wave_rate, inputs_.coriolis[i]));
  }
  if (rate == 0) {
    throw NoWaterError(std::format("no ground lies below a water level of {:g} m", inputs_.level),
                       "raise the level, and give depths as negative heights");
  }
  stable_step_ = inputs_.courant / rate;

  if (!inputs_.wind_pattern.empty()) {
    const auto padded = make_state_grid(0);
    padded.copy_from(inputs_.wind_pattern);
    inputs_.wind_pattern = padded;
  }
}

Grid<float> WaveSolver::make_state_grid(float value) const {
  const Shape& shape = context().shape();
  return {context().device(), Shape(shape.column_count, shape.row_count + rows_per_item_ + 1), value};
}

void WaveSolver::create_boundaries(const Terrain& terrain) {
  const Shape& shape = context().shape();
  const auto& boundaries = inputs_.boundaries;
  auto indices = context().make_vector<std::int32_t>(boundaries.empty() ? 0 : shape.padded_cell_count(), -1);
  for (std::int32_t i = 0; i < std::ssize(boundaries); ++i) {
    for (const auto [x, y] : boundaries[i].cells) indices[shape.get_index(x, y)] = i;
  }
  std::vector<std::vector<CellIndex>> held_cells(boundaries.size());
  const auto rest_depths = rest_depth_.map_for_reading();
  for (CellIndex cell = 0; cell < std::ssize(indices); ++cell) {
    if (indices[cell] >= 0 && boundaries[indices[cell]].kind == Boundary::Kind::level &&
        rest_depths[cell] > 0)
      held_cells[indices[cell]].push_back(cell);
  }
  for (const auto& cells : held_cells) held_cells_.emplace_back(context().device(), cells);
  if (inputs_.open_edges || !boundaries.empty()) find_open_edges(terrain, indices);
}

void WaveSolver::hold_levels(double time) const {
  for (std::size_t i = 0; i < held_cells_.size(); ++i) {
    const Buffer<CellIndex>& cells = held_cells_[i];
    if (cells.empty()) continue;
    hold_kernel_(Device::make_linear_launch(cells.size()), static_cast<int>(cells.size()), cells,
                 static_cast<float>(inputs_.boundaries[i].level.at(time) - inputs_.level), level_);
  }
}

void WaveSolver::find_open_edges(const Terrain& terrain,
                                 const SpillableVector<std::int32_t>& boundary_indices) {
  const Shape& shape = context().shape();
  const auto rest_depths = rest_depth_.map_for_reading();
  std::vector<CellIndex> cells;
  std::vector<float> decay_rates;
  for (const auto& [x, y, outward_slopes] : find_edge_cells(terrain)) {
    const CellIndex cell = shape.get_index(x, y);
    const int boundary = boundary_indices.empty() ? -1 : boundary_indices[cell];
    const bool is_open =
        boundary >= 0 ? inputs_.boundaries[boundary].kind == Boundary::Kind::open : inputs_.open_edges;
    if (!is_open || std::isnan(rest_depths[cell])) continue;
    const Spacing& spacing = context().get_spacing(x, y);
    const std::array is_raster_edge{x == 0, x == shape.column_count - 1, y == 0, y == shape.row_count - 1};
    double open_length = 0;
    for (std::size_t side = 0; side < is_raster_edge.size(); ++side) {
      // Nodata is as likely land as sea, so only a boundary opens it.
      if (boundary < 0 ? !is_raster_edge.at(side) : std::isnan(outward_slopes[side])) continue;
      // The two sides of a raster that is one cell wide are the banks of a channel.
      if (is_raster_edge.at(side) && is_raster_edge.at(side ^ 1)) continue;
      open_length += side < 2 ? spacing.dy : spacing.dx;
    }
    if (open_length == 0) continue;
    cells.push_back(cell);
    decay_rates.push_back(
        static_cast<float>(std::sqrt(gravity * rest_depths[cell]) * open_length / spacing.area));
  }
  edge_cells_ = {context().device(), cells};
  edge_decay_rates_ = {context().device(), decay_rates};
}

void WaveSolver::set_eastward_transport(const Grid<float>& transport) {
  const auto rest_depths = rest_depth_.map_for_reading();
  const auto transports = transport.map_for_reading();
  const auto scaled = eastward_[0].map_for_update();
  for_each_host_cell(context().shape(), [&](int x, int y) {
    const CellIndex cell = context().shape().get_index(x, y);
    const float depth = (rest_depths[cell - 1] + rest_depths[cell]) / 2;
    scaled[cell] = depth > 0 ? transports[cell] / std::sqrt(depth) : 0;
  });
  at_rest_ = false;
}

double WaveSolver::advance(double end) {
  const double step_end = divide_time(end, stable_step_);
  const double dt = last_step_ = step_end - get_time();
  std::swap(level_, level_before_);
  const auto wind = inputs_.wind ? inputs_.wind(get_time()) : std::array{0.0, 0.0};
  // Transports lie half a step behind heights, so from rest they first advance by half a step.
  const WaveForcing forcing{static_cast<float>(at_rest_ ? dt / 2 : dt), static_cast<float>(inputs_.friction),
                            static_cast<float>(wind[0]), static_cast<float>(wind[1])};
  const auto count_items = [](int cells, int size) {
    return static_cast<std::size_t>((cells + size - 1) / size);
  };
  const Launch launch{.item_counts = {count_items(context().shape().column_count, vector_width_),
                                      count_items(context().shape().row_count, rows_per_item_)},
                      .group_size = {context().device().is_cpu() ? 32U : 128U, 1},
                      .group_is_hint = true};
  step_kernel_(launch, context().shape(), context().spacings(), coriolis_, rest_depth_, level_before_,
               eastward_[0], southward_[0], forcing, inputs_.wind_pattern, static_cast<float>(dt), level_,
               eastward_[1], southward_[1], max_level_);
  edge_kernel_(Device::make_linear_launch(edge_cells_.size()), static_cast<int>(edge_cells_.size()),
               edge_cells_, edge_decay_rates_, static_cast<float>(dt), level_before_, level_);
  hold_levels(step_end);
  std::swap(eastward_[0], eastward_[1]);
  std::swap(southward_[0], southward_[1]);
  at_rest_ = false;
  return step_end;
}

float WaveSolver::get_step_fraction(double time) const {
  return get_step_count() == 0 ? 1 : static_cast<float>(1 - (get_time() - time) / last_step_);
}

Grid<float> WaveSolver::interpolate_level(double time) const {
  return compute_grid<float>(context(), program_.kernel("interpolate_levels"), level_before_, level_,
                             get_step_fraction(time));
}

std::vector<float> WaveSolver::interpolate_gauge_levels(double time,
                                                        const Buffer<CellCoordinates>& gauges) const {
  const Buffer<float> levels(context().device(), gauges.size());
  load_kernel(context(), program_.kernel("interpolate_gauge_levels"))(
      Device::make_linear_launch(gauges.size()), context().shape(), static_cast<int>(gauges.size()), gauges,
      level_before_, level_, get_step_fraction(time), levels);
  return levels.read();
}

// A step records the height that it starts from, so the final height is not yet included.
const Grid<float>& WaveSolver::get_max_level() {
  const auto last = level_.map_for_reading();
  const auto max_levels = max_level_.map_for_update();
  std::ranges::transform(max_levels, last, max_levels.begin(),
                         [](float a, float b) { return std::max(a, b); });
  return max_level_;
}

}  // namespace thalweg
