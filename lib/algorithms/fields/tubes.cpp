#include "algorithms/fields/tubes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algorithms/drainage/flow.h"
#include "algorithms/fields/tubes.h"
#include "algorithms/landscape_program.hpp"
#include "execution/sweep.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// The power of two that scales `total` to just under 2^49, limited to the range of a float.
float get_fixed_point_scale(double total) {
  constexpr double rounding_margin = 1.25;  // A total of weights is summed in floats.
  return std::ldexp(1.0F, std::min(48 - std::ilogb(rounding_margin * total), 100));
}

/// Returns the total amount at the outlets if `weights` is empty. tube_sweeps.cl describes the other grids.
std::uint64_t sweep_amounts(const FlowField& field, const Grid<float>& weights, float scale,
                            const Grid<std::int64_t>& negatives, const Grid<float>& sums,
                            const Grid<std::uint8_t>& directions, const Progress& progress) {
  const GridContext& context = field.context;
  return run_sweep<CellFaces>(context, landscape_kernel("sweep_amounts"), {field.donors, field.receivers},
                              progress, context.spacings(), field.flow, weights, scale, read_write(negatives),
                              read_write(sums), read_write(directions));
}

}  // namespace

float get_area_scale(const GridContext& context) {
  return get_fixed_point_scale(context.get_max_cell_area() *
                               static_cast<double>(context.shape().cell_count()));
}

Accumulation accumulate_area(const FlowField& field, const Progress& progress) {
  const GridContext& context = field.context;
  const float scale = get_area_scale(context);
  Accumulation accumulation{make_padded_grid(context, 0.0F),
                            make_padded_grid<std::uint8_t>(context, OUTSIDE)};
  accumulation.area_drained = static_cast<double>(sweep_amounts(field, {}, scale, {}, accumulation.area,
                                                                accumulation.main_outflow, progress)) /
                              scale;
  for (const auto& [total, sea] : reduce_rows<RowAreas>(context, landscape_kernel("sum_row_areas"),
                                                        context.spacings(), field.flow, scale)) {
    accumulation.area_total += static_cast<double>(total) / scale;
    accumulation.area_land += static_cast<double>(total - sea) / scale;
  }
  return accumulation;
}

Grid<float> accumulate_weights(const FlowField& field, const Grid<float>& weights, const Progress& progress) {
  const GridContext& context = field.context;
  double positive = 0;
  double negative = 0;
  for (const auto& row : reduce_rows<WeightSums>(context, landscape_kernel("sum_row_weights"),
                                                 context.spacings(), field.flow, weights)) {
    positive += row.positive;
    negative += row.negative;
  }
  if (!(positive + negative < 1e38)) {
    throw Error("the weights are infinite or too large to sum",
                "declare their nodata value or scale them down");
  }
  if (positive + negative == 0) return context.make_grid(0.0F);

  // A centroid needs a positive amount, so each sign has its own sweep.
  const float scale = get_fixed_point_scale(positive + negative);
  const double negative_fraction = negative > 0 ? 0.5 : 0;
  Grid<std::int64_t> negatives;
  if (negative > 0) {
    negatives = context.make_grid<std::int64_t>();
    sweep_amounts(field, weights, -scale, negatives, {}, {},
                  make_subrange_progress(progress, 0, negative_fraction));
  }
  auto net = context.make_grid<float>();
  sweep_amounts(field, weights, scale, negatives, net, {},
                make_subrange_progress(progress, negative_fraction, 1));
  return net;
}

Grid<float> compute_mean_length(const FlowField& field, const Progress& progress) {
  const GridContext& context = field.context;
  auto lengths = context.make_grid(std::numeric_limits<float>::quiet_NaN());
  run_sweep<MeasuredFaces>(context, landscape_kernel("sweep_lengths"), {field.donors, field.receivers},
                           progress, context.spacings(), field.flow, get_area_scale(context),
                           read_write(lengths));
  return lengths;
}

}  // namespace thalweg
