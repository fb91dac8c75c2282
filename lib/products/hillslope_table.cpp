#include "products/hillslope_table.hpp"

#include <tuple>

#include "algorithms/hillslopes/flank_table.hpp"
#include "algorithms/hillslopes/median.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/hillslopes.hpp"
#include "products/outline_writer.hpp"
#include "products/terrain_shape.hpp"

namespace thalweg {
namespace {

const Option critical_slope_option{
    .name = "critical-slope",
    .title = "Critical slope",
    .unit = "m/m",
    .fallback = "0.8",
    .minimum = 0,
    .maximum = 5,
    .above_minimum = true,
    .help =
        "The gradient at which soil flux becomes infinite, which scales E* and R*. Published values are "
        "mostly from 0.6 to 1.25."};

const Option hilltop_smoothing_option{
    .name = "hilltop-smoothing",
    .title = "Smoothing length of hilltop curvature",
    .unit = "m",
    .minimum = 0,
    .advanced = true,
    .help =
        "The standard deviation of a Gaussian filter. By default it is 2.5 m, or more if the DEM's noise "
        "needs it. Set it to compare DEMs at one scale."};

std::optional<double> get_hilltop_smoothing(const StageContext& stage) {
  if (!stage.get_optional_number(hilltop_smoothing_option)) return {};
  return get_smoothing(stage, hilltop_smoothing_option);
}

const Stage<FlankTable> flank_table_stage{
    "hillslope table",
    {{&surface_stage, &drainage_stage, &channel_stage, &drainage_target_stage, &target_distance_stage,
      &overfill_stage, &hilltop_stage},
     {&hilltop_smoothing_option}},
    {.nanoseconds_per_cell = 120, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 30},
    [](StageContext& stage) {
      const auto& hilltops = stage.get(hilltop_stage);
      return measure_flanks({stage.get(surface_stage), stage.get(drainage_stage), stage.get(channel_stage),
                             stage.get(target_distance_stage), stage.get(overfill_stage), hilltops,
                             stage.georeference().get_up_azimuth()},
                            get_hilltop_smoothing(stage), stage.progress());
    }};

void report_flanks(StageContext& stage, const GridContext& context, const FlankTable& table,
                   double critical_slope) {
  stage.set_report_value("hillslope_table/flank_count", table.flanks.size());
  stage.set_report_value("hillslope_table/critical_slope", critical_slope);
  stage.set_report_value("hillslope_table/smoothing_m", table.smoothing);
  const auto report_median = [&](const std::string& name, const auto& get_value) {
    stage.set_report_value("hillslope_table/median_" + name,
                           find_median(context, table.flanks, [&](const Flank& flank) {
                             return flank.hilltop_count > 0 ? std::invoke(get_value, flank) : NAN;
                           }));
  };
  report_median("length_m", &Flank::length);
  report_median("relief_m", &Flank::relief);
  report_median("hilltop_curvature", &Flank::hilltop_curvature);
  report_median("e_star",
                [&](const Flank& flank) { return flank.get_dimensionless_erosion_rate(critical_slope); });
  report_median("r_star", [&](const Flank& flank) { return flank.get_dimensionless_relief(critical_slope); });
}

void write_hillslope_table(StageContext& stage, Output& output) {
  const FlankTable& table = stage.get(flank_table_stage);
  const Network& network = stage.get(channel_stage);
  const double critical_slope = stage.get_number(critical_slope_option);
  report_flanks(stage, network.context, table, critical_slope);

  const auto make_row = [&](const Flank& flank) -> Row {
    return {flank.is_left() ? -flank.get_reach_id() : flank.get_reach_id(),
            flank.get_reach_id(),
            flank.is_left() ? "left" : "right",
            flank.area,
            flank.length,
            flank.relief,
            flank.mean_slope,
            flank.aspect,
            flank.hilltop_curvature,
            flank.get_dimensionless_erosion_rate(critical_slope),
            flank.get_dimensionless_relief(critical_slope),
            flank.hilltop_count,
            flank.is_edge_cut};
  };
  // An outline as text would exceed the limit of a spreadsheet's cell.
  const bool has_outlines = output.get_file_extension() != ".csv";
  const Layer layer = output.create_layer("hillslopes", has_outlines ? Geometry::polygons : Geometry::none,
                                          get_layer_fields("hillslopes"));
  if (!has_outlines) {
    for (const Flank& flank : table.flanks) layer.write_row(make_row(flank));
    return;
  }
  std::vector<std::int32_t> labels;
  for (const Flank& flank : table.flanks) labels.push_back(flank.label);
  write_outlines(
      Outlines(network.context, table.labels, std::vector<std::int32_t>(2 * network.reaches.size() + 1)),
      labels, stage.progress(), [&](std::size_t i, const std::vector<Polygon>& parts) {
        layer.write_polygons(parts, make_row(table.flanks[i]));
      });
}

}  // namespace

ProductDefinition define_hillslope_table() {
  return {
      .product = {.name = "hillslope-table",
                  .title = "Hillslope table",
                  .group = "Hillslopes",
                  .storage = Storage::vector,
                  .style = Style::categories,
                  .help = "A polygon for each flank, with its length, relief, mean slope, aspect, hilltop "
                          "curvature, and the E* and R* of Roering et al. (2007).",
                  .example = "--segment-length 100 --critical-slope 1.2"},
      .dependencies = {{&flank_table_stage, &channel_stage},
                       {&critical_slope_option, &hilltop_smoothing_option}},
      .write = write_hillslope_table,
      .configure_layout = [](const StageContext& stage, Layout& /*layout*/) {
        std::ignore = get_hilltop_smoothing(stage);
      }};
}

}  // namespace thalweg
