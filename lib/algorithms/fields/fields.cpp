#include "algorithms/fields/fields.hpp"

#include "algorithms/fields/tubes.hpp"
#include "algorithms/landscape_program.hpp"

namespace thalweg {

Grid<float> mask_nodata(const FlowField& field, const Grid<float>& values) {
  return compute_grid<float>(field.context, landscape_kernel("mask_nodata"), field.flow, values);
}

Grid<float> compute_specific_area(const FlowField& field, const Grid<float>& area) {
  return compute_grid<float>(field.context, landscape_kernel("compute_specific_area"),
                             field.context.spacings(), field.flow, area);
}

Grid<float> multiply_grids(const GridContext& context, const Grid<float>& a, const Grid<float>& b) {
  return compute_grid<float>(context, landscape_kernel("multiply_grids"), a, b);
}

Grid<float> compute_flow_azimuth(const FlowField& field, double azimuth_of_up) {
  return compute_grid<float>(field.context, landscape_kernel("compute_flow_azimuth"),
                             field.context.spacings(), field.flow, static_cast<float>(azimuth_of_up));
}

Grid<float> compute_wetness(const Drainage& drainage, const Grid<float>& specific_area,
                            double minimum_slope) {
  const GridContext& context = drainage.field.context;
  return compute_grid<float>(context, landscape_kernel("compute_wetness"), context.spacings(), drainage.level,
                             specific_area, static_cast<float>(minimum_slope));
}

Grid<std::uint8_t> compute_edge_inflow(const Drainage& drainage, const Progress& progress) {
  // A fraction of one border cell's flow. Smaller amounts come from the sweep's slight numerical diffusion.
  constexpr float min_fraction = 0.01F;
  const FlowField& field = drainage.field;
  const GridContext& context = field.context;
  const auto edge_amounts =
      accumulate_weights(field,
                         compute_grid<float>(context, landscape_kernel("compute_edge_weights"),
                                             context.spacings(), drainage.level, field.flow),
                         progress);
  return compute_grid<std::uint8_t>(context, landscape_kernel("apply_threshold"), field.flow, edge_amounts,
                                    min_fraction);
}

}  // namespace thalweg
