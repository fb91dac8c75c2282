#include "products/drainage.hpp"

#include <format>

#include "algorithms/drainage/fill.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "platform/heap.hpp"
#include "products/area_format.hpp"
#include "products/breaches.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/drainage_settings.hpp"

namespace thalweg {
namespace {

void report_closed_basins(StageContext& stage, const ClosedBasins& basins) {
  stage.set_report_value("drainage/closed_basins", basins.count);
  stage.set_report_value("drainage/closed_area_m2", basins.catchment_area);
  if (basins.count == 0) return;
  stage.log_notice(std::format("flow from {} ends in {} closed basin{} that runoff could not fill; "
                               "to make every depression overflow, set ",
                               format_area(basins.catchment_area), basins.count,
                               basins.count == 1 ? "" : "s") +
                   Message::option(closed_basin_runoff.name, "0"));
}

Drainage drain_dem(StageContext& stage) {
  Drainage drainage =
      compute_drainage(stage.get(surface_stage), read_drainage_settings(stage), stage.progress());
  trim_heap();  // The lists of pits and passes would stay resident during the sweeps.
  stage.set_report_value("drainage/depressions", drainage.depression_count);
  stage.set_report_value("drainage/kept_depressions", drainage.kept_depression_count);
  report_closed_basins(stage, drainage.closed_basins);
  report_cuts(stage, drainage.cuts);
  return drainage;
}

void write_filled(StageContext& stage, Output& output) {
  const GridContext context = stage.get(terrain_stage).context;
  const StoredHeights stored = stage.get(stored_heights_stage);
  FillSettings settings{get_hole_treatment(stage, HoleTreatment::lake),
                        stage.get_optional_number(keep_deeper_than)};
  if (settings.keep_deeper_than) *settings.keep_deeper_than /= stage.dem().height_unit().metres;
  if (stored.double_heights.empty()) {
    output.write_band(fill_depressions(context, stored.float_heights, settings, stage.progress()));
  } else {
    output.write_band(fill_depressions(context, stored.double_heights, settings, stage.progress()));
  }
}

}  // namespace

const Option minimum_slope{.name = "minimum-slope",
                           .title = "Minimum slope",
                           .unit = "m/m",
                           .fallback = "0.001",
                           .minimum = 0,
                           .above_minimum = true,
                           .advanced = true,
                           .help = "Stands in for the slope of flats and filled depressions."};

const Stage<Drainage> drainage_stage{
    "drainage",
    {{&surface_stage}, append_cut_options({&closed_basin_runoff, &keep_deeper_than, &holes})},
    {.nanoseconds_per_cell = 50, .result_bytes_per_cell = 10, .peak_bytes_per_cell = 24},
    drain_dem};

const Stage<Overfill> overfill_stage{
    "overfill",
    {{&surface_stage, &drainage_stage}},
    {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 0.2, .peak_bytes_per_cell = 0.2},
    [](StageContext& stage) {
      const Drainage& drainage = stage.get(drainage_stage);
      return find_overfill(stage.get(surface_stage), drainage);
    }};

const Stage<Grid<float>> height_stage{"surface heights",
                                      {{&surface_stage}},
                                      {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 4},
                                      [](StageContext& stage) { return stage.get(surface_stage).height; }};

const Stage<FlowField> flow_stage{"flow field",
                                  {{&drainage_stage, &overfill_stage, &height_stage}},
                                  {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 6},
                                  [](StageContext& stage) {
                                    const FlowField& field = stage.get(drainage_stage).field;
                                    // Little else needs the surface's cover, so computing these now frees it
                                    // before the sweep of areas.
                                    if (stage.is_requested_later(overfill_stage))
                                      stage.compute(overfill_stage);
                                    if (stage.is_requested_later(height_stage)) stage.compute(height_stage);
                                    return field;
                                  }};

const Stage<FlowField> uphill_stage{
    "uphill flow",
    {{&surface_stage}},
    {.nanoseconds_per_cell = 10, .result_bytes_per_cell = 6, .peak_bytes_per_cell = 15},
    [](StageContext& stage) { return compute_uphill_flow(stage.get(surface_stage), stage.progress()); }};

const Stage<Accumulation> accumulation_stage{
    "area",
    {{&flow_stage}},
    {.nanoseconds_per_cell = 50,
     .result_bytes_per_cell = 5,
     .peak_bytes_per_cell = 21,
     .largest_grid_bytes_per_cell = 16,
     .transient_bytes_per_cell = 16},
    [](StageContext& stage) {
      Accumulation accumulation = accumulate_area(stage.get(flow_stage), stage.progress());
      stage.set_report_value("area_total_m2", accumulation.area_total);
      stage.set_report_value("area_drained_m2", accumulation.area_drained);
      return accumulation;
    }};

std::vector<ProductDefinition> define_drainage_products() {
  return {
      {.product = {.name = "filled",
                   .title = "Filled DEM",
                   .group = "Drainage",
                   .unit = "m",
                   .style = Style::elevation,
                   .help =
                       "The DEM with each depression raised to its spill level, exactly, in the DEM's own "
                       "unit. No other product needs it: they all take the raw DEM.",
                   .example = "--keep-deeper-than 2"},
       .dependencies = {{&terrain_stage, &stored_heights_stage}, {&keep_deeper_than, &holes}},
       .write = write_filled,
       .configure_layout = [](const StageContext& stage, Layout& layout) {
         layout.storage = stage.dem().is_exact_in_float32() ? Storage::float32 : Storage::float64;
         layout.bands.front().unit = stage.dem().height_unit().name;
       }}};
}

}  // namespace thalweg
