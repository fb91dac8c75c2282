#include "algorithms/water/overland_scheme.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace thalweg {
namespace {

Grid<float> make_initial_depth(const Terrain& ground, const Grid<float>& initial_depth) {
  const Shape& shape = ground.context.shape();
  const auto result = ground.context.make_grid<float>(NAN);
  const auto bed = ground.height.map_for_reading();
  const auto initial = initial_depth.map_for_reading();
  const auto depths = result.map_for_update();
  for_each_host_cell(shape, [&](int x, int y) {
    const CellIndex cell = shape.get_index(x, y);
    if (!std::isnan(bed[cell])) depths[cell] = !initial.empty() && initial[cell] > 0 ? initial[cell] : 0;
  });
  return result;
}

}  // namespace

double get_max_wavenumber(const GridContext& context) {
  return get_wavenumber(std::ranges::max(context.spacing_table(), {}, get_wavenumber));
}

double find_max_value(const Grid<float>& grid) {
  float max_value = 0;
  for (const float value : grid.map_for_reading()) max_value = std::max(max_value, value);
  return max_value;
}

OverlandScheme::OverlandScheme(const Terrain& ground, const Grid<float>& initial_depth, ScaledField roughness,
                               Soil ground_soil, double min_initial_rate)
    : context(ground.context),
      bed(ground.height),
      manning(std::move(roughness)),
      soil(std::move(ground_soil)),
      depth(make_initial_depth(ground, initial_depth)),
      schedule(context, program, bed,
               std::max(min_initial_rate,
                        std::sqrt(gravity * find_max_value(depth)) * get_max_wavenumber(context))) {
  max_depth.copy_from(depth);
  const auto make_planes = [&](std::size_t count) {
    const Buffer<float> planes(context.device(), count * schedule.frame().plane_size);
    planes.fill(0);
    return planes;
  };
  faces = make_planes(FACE_PLANE_COUNT);
  next_faces = make_planes(FACE_PLANE_COUNT);
  if (soil.conductivity.scale > 0) infiltrated = make_planes(2);
}

void OverlandScheme::update_momentum() const {
  momentum_kernel(schedule.get_launch(), context.shape(), context.spacings(), schedule.frame(),
                  schedule.blocks(), schedule.steps(), bed, depth, rise_rate, faces,
                  static_cast<float>(manning.scale), manning.pattern, next_faces, schedule.rates());
}

void OverlandScheme::update_depths(const ScaledField& rain) const {
  depth_kernel(schedule.get_launch(), context.shape(), context.spacings(), schedule.frame(),
               schedule.blocks(), schedule.steps(), next_faces, static_cast<float>(rain.scale), rain.pattern,
               static_cast<float>(soil.conductivity.scale), soil.conductivity.pattern,
               static_cast<float>(soil.storage.scale), soil.storage.pattern, schedule.rates(), faces, depth,
               rise_rate, carry, max_depth, infiltrated, schedule.front_rates());
}

double OverlandScheme::sum_volume(const std::function<double(CellIndex)>& depths) const {
  const auto heights = bed.map_for_reading();
  return sum_cells(context.shape(), [&](int x, int y) {
    const CellIndex cell = context.shape().get_index(x, y);
    return std::isnan(heights[cell]) ? 0 : depths(cell) * context.get_spacing(x, y).area;
  });
}

double OverlandScheme::sum_stored_volume() const {
  const auto depths = depth.map_for_reading();
  return sum_volume([&](CellIndex cell) { return depths[cell]; });
}

double OverlandScheme::sum_infiltrated_volume() const {
  if (infiltrated.empty()) return 0;
  const auto sums = infiltrated.map_for_reading();
  return sum_volume([&](CellIndex cell) {
    return to_double({sums[cell], sums[cell + schedule.frame().plane_size]});
  });
}

}  // namespace thalweg
