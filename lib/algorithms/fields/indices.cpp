#include "algorithms/fields/indices.hpp"

#include "algorithms/fields/derivatives.hpp"
#include "algorithms/screening_program.hpp"

namespace thalweg {

Grid<float> compute_smoothed_wetness(const Drainage& drainage, const Grid<float>& specific_area,
                                     double minimum_slope, double smoothing) {
  const GridContext& context = drainage.field.context;
  const auto slope = compute_slope({context, drainage.level}, smoothing);
  return compute_grid<float>(context, screening_program.kernel("compute_wetness_from_slope"),
                             smooth_grid(context, specific_area, smoothing), slope,
                             static_cast<float>(minimum_slope));
}

Grid<float> compute_ls_factor(const GridContext& context, const Grid<float>& specific_area,
                              const Grid<float>& slope) {
  return compute_grid<float>(context, screening_program.kernel("compute_ls_factor"), specific_area, slope);
}

}  // namespace thalweg
