#include "algorithms/fields/flow_lengths.hpp"

#include "algorithms/fields/flow_lengths.h"
#include "algorithms/fields/tubes.hpp"
#include "execution/cells.hpp"
#include "execution/sweep.hpp"

namespace thalweg {
namespace {

const Program flow_length_program{"algorithms/fields/flow_lengths.cl"};

}  // namespace

Grid<float> compute_flow_length(const FlowField& field, const Progress& progress) {
  const GridContext& context = field.context;
  auto lengths = context.make_grid<float>();
  run_sweep<LongestPath>(context, flow_length_program.kernel("sweep_longest_paths"),
                         {field.donors, field.receivers}, progress, context.spacings(), field.flow,
                         get_area_scale(context), read_write(lengths));
  return lengths;
}

Grid<float> compute_outlet_distance(const FlowField& field, const Progress& progress) {
  const GridContext& context = field.context;
  auto lengths = context.make_grid<float>();
  run_sweep<PathLength>(context, flow_length_program.kernel("sweep_outlet_paths"),
                        {field.receivers, field.donors}, progress, context.spacings(), field.flow,
                        read_write(lengths));
  return lengths;
}

}  // namespace thalweg
