#include "products/fields.hpp"

#include "algorithms/fields/fields.hpp"
#include "algorithms/fields/indices.hpp"
#include "algorithms/streamlines/traced_fields.hpp"
#include "io/raster/aligned_raster.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "platform/strings.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/drainage.hpp"
#include "products/terrain_shape.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option weights{.name = "weights",
                     .title = "Weights",
                     .kind = OptionKind::raster,
                     .help =
                         "An amount per square metre, such as runoff, to sum in place of plain area. "
                         "Nodata counts as zero."};

const Option method{.name = "method",
                    .title = "Method",
                    .kind = OptionKind::choice,
                    .fallback = "sweep",
                    .choices = {"sweep", "trace"},
                    .advanced = true,
                    .help =
                        "The sweep is the limit of infinitely many streamlines. Tracing counts particles: it "
                        "is far slower, but can jitter them and limit their length."};

const Option seeds_per_cell{.name = "seeds-per-cell",
                            .title = "Seeds per cell",
                            .kind = OptionKind::integer,
                            .fallback = "9",
                            .minimum = 1,
                            .maximum = 4096,
                            .advanced = true,
                            .help = "Particles that --method trace starts in each cell."};

const Option jitter{
    .name = "jitter",
    .title = "Jitter",
    .fallback = "0",
    .minimum = 0,
    .maximum = 1,
    .advanced = true,
    .help =
        "Spreads the particles of --method trace. At 1, they wander about 3 cells sideways "
        "in 100 cells, and 10 in 1000; 0.3 is like slm (Colin Stark's Streamline Morphometrics)."};

const Option random_seed{.name = "random-seed",
                         .title = "Random seed",
                         .kind = OptionKind::integer,
                         .fallback = "0",
                         .minimum = 0,
                         .maximum = 2147483647,
                         .advanced = true,
                         .help = "The same number gives the same jitter."};

const Option max_length{
    .name = "max-length",
    .title = "Greatest line length",
    .unit = "m",
    .minimum = 0,
    .above_minimum = true,
    .advanced = true,
    .help = "Ends each streamline after this distance. Rasters need --method trace for it."};

/// The planner calls this before any cell is read, so it also validates the tracing options.
bool is_traced(const StageContext& stage) {
  if (stage.get_string(method) == "trace") {
    try {
      check_traceable(stage.georeference().shape(), static_cast<int>(stage.get_integer(seeds_per_cell)));
    } catch (const ParticleLimitError& error) {
      throw Error(error.cause(), "lower " + Message::option("seeds-per-cell") + ", clip the DEM or use " +
                                     Message::option("method", "sweep"));
    }
    return true;
  }
  // Compare with the default, because dialogs set every option to the default that they show.
  for (const Option* option : {&seeds_per_cell, &jitter, &max_length, &random_seed}) {
    if (stage.get_optional_number(*option) != parse_number(option->fallback)) {
      throw Error(Message::option(option->name) + " changes a raster only when particles are traced",
                  "add " + Message::option(method.name, "trace"));
    }
  }
  return false;
}

const std::vector tracing_options{&method, &seeds_per_cell, &jitter, &max_length, &random_seed};

TracingSettings get_tracing_settings(const StageContext& stage) {
  TracingSettings settings{static_cast<int>(stage.get_integer(seeds_per_cell)), stage.get_number(jitter),
                           stage.get_optional_number(max_length)};
  if (settings.jitter > 0) settings.random_seed = static_cast<std::uint32_t>(stage.get_integer(random_seed));
  return settings;
}

const FullGridStage<TracedFields> traced_stage{"tracing",
                                               {{&drainage_stage}, tracing_options},
                                               {.nanoseconds_per_cell = 10000,
                                                .result_bytes_per_cell = 8,
                                                .peak_bytes_per_cell = 48,
                                                .largest_grid_bytes_per_cell = 32},
                                               [](StageContext& stage) {
                                                 return trace_fields(
                                                     TracingField::make_downhill(stage.get(drainage_stage)),
                                                     get_tracing_settings(stage), stage.progress());
                                               },
                                               is_traced};

const FullGridStage<TracedFields> traced_uphill_stage{
    "tracing uphill",
    {{&uphill_stage, &surface_stage}, tracing_options},
    {.nanoseconds_per_cell = 3000,
     .result_bytes_per_cell = 8,
     .peak_bytes_per_cell = 48,
     .largest_grid_bytes_per_cell = 32},
    [](StageContext& stage) {
      const TracingField tracing_field =
          TracingField::make_uphill(stage.get(uphill_stage), stage.get(surface_stage));
      return trace_fields(tracing_field, get_tracing_settings(stage), stage.progress());
    },
    is_traced};

using FloatGridStage = Stage<Grid<float>>;

const Grid<float>& get_unweighted_area(StageContext& stage) {
  return is_traced(stage) ? stage.get(traced_stage).area : stage.get(accumulation_stage).area;
}

// `area` takes one of these three, so that the planner counts only the work that will be done.
const FloatGridStage unweighted_stage{"unweighted area",
                                      {{&accumulation_stage, &traced_stage}, {&weights}},
                                      {.nanoseconds_per_cell = 0},
                                      [](StageContext& stage) { return get_unweighted_area(stage); },
                                      [](const StageContext& stage) { return !stage.has_option(weights); }};

const FloatGridStage swept_weights_stage{
    "weighted area",
    {{&flow_stage}, {&weights}},
    {.nanoseconds_per_cell = 60,
     .result_bytes_per_cell = 4,
     .peak_bytes_per_cell = 32,
     .largest_grid_bytes_per_cell = 16,
     .transient_bytes_per_cell = 16},
    [](StageContext& stage) {
      const FlowField& field = stage.get(flow_stage);
      return accumulate_weights(
          field, read_aligned_raster(stage.get_string(weights), stage.georeference(), field.context),
          stage.progress());
    },
    [](const StageContext& stage) { return stage.has_option(weights) && !is_traced(stage); }};

const FullGridStage<Grid<float>> traced_weights_stage{
    "tracing weights",
    {{&drainage_stage}, {&weights, &method, &seeds_per_cell, &jitter, &max_length, &random_seed}},
    {.nanoseconds_per_cell = 10000,
     .result_bytes_per_cell = 4,
     .peak_bytes_per_cell = 48,
     .largest_grid_bytes_per_cell = 32},
    [](StageContext& stage) {
      const TracingField tracing_field = TracingField::make_downhill(stage.get(drainage_stage));
      return trace_weights(
          tracing_field,
          read_aligned_raster(stage.get_string(weights), stage.georeference(), tracing_field.field.context),
          get_tracing_settings(stage), stage.progress());
    },
    [](const StageContext& stage) { return stage.has_option(weights) && is_traced(stage); }};

void write_area(StageContext& stage, Output& output) {
  const FloatGridStage& weighted = is_traced(stage) ? traced_weights_stage : swept_weights_stage;
  const Grid<float>& area = stage.get(stage.has_option(weights) ? weighted : unweighted_stage);
  const FlowField& field = stage.get(flow_stage);
  if (!field.context.device().info().shares_host_memory) return output.write_band(mask_nodata(field, area));
  // A masked copy would be the job's peak of memory.
  output.write_band(
      area, [flows = field.flow.map_for_reading(), shape = area.shape()](int y, std::span<float> row) {
        std::ranges::transform(row, flows.subspan(shape.get_index(0, y), row.size()), row.begin(),
                               [](float value, std::uint32_t flow) { return has_data(flow) ? value : NAN; });
      });
}

const Stage<Grid<std::uint8_t>> edge_inflow_stage{
    "edge inflow",
    {{&drainage_stage}},
    {.nanoseconds_per_cell = 55,
     .result_bytes_per_cell = 1,
     .peak_bytes_per_cell = 24,
     .largest_grid_bytes_per_cell = 16,
     .transient_bytes_per_cell = 16},
    [](StageContext& stage) { return compute_edge_inflow(stage.get(drainage_stage), stage.progress()); }};

bool is_wetness_smoothed(const StageContext& stage) { return stage.get_number(smoothing_option) > 0; }

const FloatGridStage smoothed_wetness_stage{
    "smoothed wetness",
    {{&drainage_stage, &specific_area_stage}, {&minimum_slope, &smoothing_option}},
    {.nanoseconds_per_cell = 60, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 20},
    [](StageContext& stage) {
      const Grid<float>& specific_area = stage.get(specific_area_stage);
      return compute_smoothed_wetness(stage.get(drainage_stage), specific_area,
                                      stage.get_number(minimum_slope), get_smoothing(stage));
    },
    is_wetness_smoothed};

void write_wetness(StageContext& stage, Output& output) {
  if (is_wetness_smoothed(stage)) return output.write_band(stage.get(smoothed_wetness_stage));
  output.write_band(compute_wetness(stage.get(drainage_stage), stage.get(specific_area_stage),
                                    stage.get_number(minimum_slope)));
}

template <class T>
ProductDefinition define_stage_product(Product product, const Stage<Grid<T>>& source) {
  return {std::move(product), {{&source}}, [&source](StageContext& stage, Output& output) {
            output.write_band(stage.get(source));
          }};
}

}  // namespace

const Stage<Grid<float>> specific_area_stage{
    "specific area",
    {{&flow_stage, &accumulation_stage, &traced_stage}},
    {.nanoseconds_per_cell = 2, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      const Grid<float>& area = get_unweighted_area(stage);
      return compute_specific_area(stage.get(flow_stage), area);
    }};

const Stage<Grid<float>> mean_length_stage{"mean length",
                                           {{&flow_stage, &traced_stage}},
                                           {.nanoseconds_per_cell = 70,
                                            .result_bytes_per_cell = 4,
                                            .peak_bytes_per_cell = 29,
                                            .largest_grid_bytes_per_cell = 24,
                                            .transient_bytes_per_cell = 24},
                                           [](StageContext& stage) {
                                             if (is_traced(stage)) return stage.get(traced_stage).mean_length;
                                             return compute_mean_length(stage.get(flow_stage),
                                                                        stage.progress());
                                           }};

const Stage<Grid<float>> dispersal_area_stage{
    "dispersal area",
    {{&uphill_stage, &traced_uphill_stage}},
    {.nanoseconds_per_cell = 50,
     .result_bytes_per_cell = 4,
     .peak_bytes_per_cell = 20,
     .largest_grid_bytes_per_cell = 16,
     .transient_bytes_per_cell = 16},
    [](StageContext& stage) {
      const FlowField& field = stage.get(uphill_stage);
      return compute_specific_area(field, is_traced(stage) ? stage.get(traced_uphill_stage).area
                                                           : accumulate_area(field, stage.progress()).area);
    }};

const Stage<Grid<float>> dispersal_length_stage{"dispersal length",
                                                {{&uphill_stage, &traced_uphill_stage}},
                                                {.nanoseconds_per_cell = 70,
                                                 .result_bytes_per_cell = 4,
                                                 .peak_bytes_per_cell = 29,
                                                 .largest_grid_bytes_per_cell = 24,
                                                 .transient_bytes_per_cell = 24},
                                                [](StageContext& stage) {
                                                  if (is_traced(stage))
                                                    return stage.get(traced_uphill_stage).mean_length;
                                                  return compute_mean_length(stage.get(uphill_stage),
                                                                             stage.progress());
                                                }};

std::vector<ProductDefinition> define_fields_products() {
  return {
      {.product = {.name = "azimuth",
                   .title = "Flow direction",
                   .group = "Flow",
                   .unit = "degree",
                   .style = Style::compass,
                   .help = "The direction of flow, clockwise from grid north. Nodata where flow ends."},
       .dependencies = {{&flow_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             output.write_band(
                 compute_flow_azimuth(stage.get(flow_stage), stage.georeference().get_up_azimuth()));
           }},
      {.product = {.name = "area",
                   .title = "Contributing area",
                   .group = "Flow",
                   .unit = "m2",
                   .style = Style::logarithmic,
                   .in_default_map = true,
                   .help = "The area whose flow passes through the cell, its own included.",
                   .example = "--weights runoff.tif"},
       .dependencies = {{&flow_stage, &unweighted_stage, &swept_weights_stage, &traced_weights_stage}},
       .write = write_area,
       .configure_layout =
           [](const StageContext& stage, Layout& layout) {
             check_single_band_rasters(stage, {&weights});
             if (stage.has_option(weights)) layout.bands.front().unit = "weight x m2";
           }},
      define_stage_product(
          {.name = "specific-area",
           .title = "Specific catchment area",
           .group = "Flow",
           .unit = "m",
           .style = Style::logarithmic,
           .in_default_map = true,
           .help = "Contributing area per metre of width across the flow, at the cell's centre: "
                   "the density of streamlines."},
          specific_area_stage),
      define_stage_product(
          {.name = "mean-length",
           .title = "Mean streamline length",
           .group = "Flow",
           .unit = "m",
           .style = Style::logarithmic,
           .help = "The mean distance that the streamlines through the cell have travelled."},
          mean_length_stage),
      {.product = {.name = "length-sum",
                   .title = "Streamline length sum",
                   .group = "Flow",
                   .unit = "m2",
                   .style = Style::logarithmic,
                   .help =
                       "Specific area times mean length, which sets channels sharply apart from hillslopes."},
       .dependencies = {{&flow_stage, &specific_area_stage, &mean_length_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             const Grid<float>& length = stage.get(mean_length_stage);
             output.write_band(
                 multiply_grids(stage.get(flow_stage).context, stage.get(specific_area_stage), length));
           }},
      define_stage_product({.name = "dispersal-area",
                            .title = "Specific dispersal area",
                            .group = "Flow",
                            .unit = "m",
                            .style = Style::logarithmic,
                            .help = "Specific area for streamlines traced uphill, which gather on ridges."},
                           dispersal_area_stage),
      define_stage_product({.name = "dispersal-length",
                            .title = "Mean dispersal length",
                            .group = "Flow",
                            .unit = "m",
                            .style = Style::logarithmic,
                            .help = "Mean length for streamlines traced uphill."},
                           dispersal_length_stage),
      define_stage_product(
          {.name = "edge-inflow",
           .title = "Inflow from beyond the edge",
           .group = "Flow",
           .storage = Storage::byte,
           .style = Style::mask,
           .help = "1 where the catchment reaches the edge of the data, so that areas may be too small."},
          edge_inflow_stage),
      {.product = {.name = "wetness",
                   .title = "Topographic wetness index",
                   .group = "Flow",
                   .unit = "ln(m)",
                   .help = "ln(specific area / slope), with the slope of the filled surface. Smoothing "
                           "applies to both terms."},
       .dependencies = {{&drainage_stage, &specific_area_stage, &smoothed_wetness_stage},
                        {&minimum_slope, &smoothing_option}},
       .write = write_wetness,
       .configure_layout = check_smoothing},
  };
}

}  // namespace thalweg
