#include "algorithms/rays/viewshed.hpp"

#include <algorithm>
#include <cmath>

#include "execution/cells.hpp"
#include "execution/queue.hpp"

namespace thalweg {
namespace {

constexpr auto viewshed_program = "algorithms/rays/viewshed.cl";

/// Returns the maximum number of columns or rows that a line of sight can span. An octant has that many
/// wedges.
int find_max_step_count(const GridContext& context, double max_distance) {
  double min_cell_width = std::numeric_limits<double>::infinity();
  for (const Spacing& spacing : context.spacing_table()) {
    min_cell_width = std::min(min_cell_width, 1.0 * spacing.area / std::max(spacing.dx, spacing.dy));
  }
  return static_cast<int>(std::min<double>(std::max(context.shape().column_count, context.shape().row_count),
                                           max_distance / min_cell_width + 1));
}

}  // namespace

Grid<std::int32_t> compute_viewshed(const Terrain& terrain, const std::vector<Observer>& observers,
                                    const SightHeights& heights, const RayParameters& parameters,
                                    const Progress& progress) {
  const GridContext& context = terrain.context;
  const Device& device = context.device();
  const Relief relief(terrain, viewshed_program);
  auto count = compute_grid<std::int32_t>(context, Program{viewshed_program}.kernel("initialize_counts"),
                                          terrain.height);

  const ViewshedParameters viewshed_parameters{
      static_cast<float>(heights.eye), static_cast<float>(heights.target), parameters.get_curvature(),
      static_cast<float>(parameters.max_distance), find_max_step_count(context, parameters.max_distance)};
  Queue(device, std::uint64_t{8} * observers.size() * viewshed_parameters.max_step_count)
      .run(device.load_kernel(viewshed_program, "sweep_wedges"), progress, relief.get_layout(),
           relief.get_surface(), relief.get_max_height_pyramid(), context.shape(), context.spacings(),
           viewshed_parameters, Buffer(device, observers), count);
  return count;
}

}  // namespace thalweg
