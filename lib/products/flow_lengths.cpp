#include "algorithms/fields/flow_lengths.hpp"

#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/drainage.hpp"

namespace thalweg {
namespace {

const Stage<Grid<float>> flow_length_stage{
    "flow length",
    {{&flow_stage}},
    {.nanoseconds_per_cell = 90,
     .result_bytes_per_cell = 4,
     .peak_bytes_per_cell = 37,
     .largest_grid_bytes_per_cell = 32,
     .transient_bytes_per_cell = 32},
    [](StageContext& stage) { return compute_flow_length(stage.get(flow_stage), stage.progress()); }};

const Stage<Grid<float>> outlet_distance_stage{
    "outlet distance",
    {{&flow_stage}},
    {.nanoseconds_per_cell = 50,
     .result_bytes_per_cell = 4,
     .peak_bytes_per_cell = 20,
     .largest_grid_bytes_per_cell = 16,
     .transient_bytes_per_cell = 16},
    [](StageContext& stage) { return compute_outlet_distance(stage.get(flow_stage), stage.progress()); }};

}  // namespace

std::vector<ProductDefinition> define_flow_lengths_products() {
  return {
      {.product = {.name = "flow-length",
                   .title = "Longest flow length",
                   .group = "Flow",
                   .unit = "m",
                   .style = Style::logarithmic,
                   .help = "The length of the longest streamline that reaches the cell. Negligible flow does "
                           "not count."},
       .dependencies = {{&flow_length_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(flow_length_stage)); }},
      {.product = {.name = "outlet-distance",
                   .title = "Distance to the outlet",
                   .group = "Flow",
                   .unit = "m",
                   .help = "The distance along the cell's streamline to the edge of the data, the sea or the "
                           "floor of a closed basin."},
       .dependencies = {{&outlet_distance_stage}},
       .write = [](StageContext& stage, Output& output) {
         output.write_band(stage.get(outlet_distance_stage));
       }}};
}

}  // namespace thalweg
