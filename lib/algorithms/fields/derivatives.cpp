#include "algorithms/fields/derivatives.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "algorithms/screening_program.hpp"

namespace thalweg {
namespace {

Smoothing make_smoothing(const GridContext& context, double length) {
  double radius = 2;
  for (const Spacing& spacing : context.spacing_table())
    radius = std::max(radius, std::ceil(int{GAUSSIAN_EXTENT} * length / std::min(spacing.dx, spacing.dy)));
  // Near a pole, cells can be much narrower than those at which the caller checked `length`.
  return {static_cast<float>(length),
          static_cast<int>(std::min<double>(radius, GAUSSIAN_EXTENT * max_smoothing_cell_count))};
}

/// Runs the kernel `name` on the derivatives along both axes, followed by `arguments`.
template <class... Arguments>
Grid<float> evaluate_derivatives(const Terrain& terrain, double length, const std::string& name,
                                 const Arguments&... arguments) {
  const GridContext& context = terrain.context;
  const Smoothing smoothing = make_smoothing(context, length);
  const auto differentiate_along_axis = [&](int axis) {
    std::pair grids{context.make_grid<float>(), context.make_grid<float>()};
    for_each_cell(context, screening_program.kernel("differentiate_along_axis", axis * smoothing.max_radius),
                  context.spacings(), smoothing, axis, terrain.height, write_only(grids.first),
                  write_only(grids.second));
    return grids;
  };
  const auto [first_x, second_x] = differentiate_along_axis(0);
  const auto [first_y, second_y] = differentiate_along_axis(1);
  return compute_grid<float>(context, screening_program.kernel(name, smoothing.max_radius),
                             context.spacings(), smoothing, terrain.height, first_x, second_x, first_y,
                             second_y, arguments...);
}

}  // namespace

Grid<float> compute_slope(const Terrain& terrain, double smoothing) {
  return evaluate_derivatives(terrain, smoothing, "compute_slope");
}

Grid<float> compute_curvature(const Terrain& terrain, int kind, double smoothing) {
  return evaluate_derivatives(terrain, smoothing, "compute_curvature", kind);
}

Grid<float> smooth_grid(const GridContext& context, const Grid<float>& values, double smoothing) {
  const Smoothing window = make_smoothing(context, smoothing);
  const auto value_sums = context.make_grid<float>();
  const auto weight_sums = compute_grid<float>(context, screening_program.kernel("sum_along_rows"),
                                               context.spacings(), window, values, write_only(value_sums));
  return compute_grid<float>(context, screening_program.kernel("average_along_columns", window.max_radius),
                             context.spacings(), window, values, value_sums, weight_sums);
}

}  // namespace thalweg
