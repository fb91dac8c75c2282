#include "algorithms/channels/inundation.hpp"

#include <algorithm>
#include <format>

#include "algorithms/channels/section_heights.hpp"
#include "io/table/column_header.hpp"
#include "io/vector/product_layers.hpp"
#include "platform/strings.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/hillslopes.hpp"
#include "products/simulation.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option flood_stage_option{
    .name = "stage",
    .title = "Stage",
    .unit = "m",
    .fallback = "1",
    .minimum = 0,
    .maximum = 10000,
    .help = "The height of the flood above every channel and water body, unless a discharge is given."};

const Option flood_discharge_option{
    .name = "discharge",
    .title = "Discharge",
    .unit = "m3/s",
    .minimum = 0,
    .above_minimum = true,
    .help =
        "The flood's discharge at the largest outlet. Each reach takes a part that depends on its area, and "
        "rises to the stage that its rating curve gives."};

const Option discharge_area_option{
    .name = "discharge-area",
    .title = "Catchment area of the discharge",
    .unit = "m2",
    .minimum = 0,
    .above_minimum = true,
    .advanced = true,
    .help = "The area at which the discharge applies, such as a gauge's, in place of the largest outlet's."};

const Option discharge_exponent_option{.name = "discharge-exponent",
                                       .title = "Exponent of area in discharge",
                                       .fallback = "0.75",
                                       .minimum = 0,
                                       .maximum = 2,
                                       .advanced = true,
                                       .help =
                                           "A reach's discharge is proportional to this power of its area. 1 "
                                           "is uniform runoff, and 0 gives every "
                                           "reach the same discharge."};

const Option max_stage_option{.name = "max-stage",
                              .title = "Highest stage",
                              .unit = "m",
                              .fallback = "10",
                              .minimum = rating_stages.front(),
                              .maximum = rating_stages.back(),
                              .help = "Each curve ends at the first tabulated stage that reaches this."};

const Stage<Grid<float>> flood_hand_stage{
    "hand",
    {{&drainage_stage, &channel_stage, &drainage_target_stage, &target_distance_stage, &overfill_stage}},
    {.nanoseconds_per_cell = 2, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      const DrainageTargets& targets = stage.get(target_distance_stage);
      return compute_height_above_channel(stage.get(drainage_stage), stage.get(channel_stage), targets,
                                          stage.get(overfill_stage));
    }};

const Stage<Grid<float>> section_height_stage{
    "section heights",
    {{&channel_stage, &drainage_target_stage, &flood_hand_stage}},
    {.nanoseconds_per_cell = 15, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 5},
    [](StageContext& stage) {
      const Grid<float>& hand = stage.get(flood_hand_stage);
      return compute_section_heights(stage.get(channel_stage), stage.get(drainage_target_stage), hand);
    }};

SpillableVector<RatingCurve> rate_reaches(StageContext& stage) {
  const ScaledField roughness =
      read_scaled_field(stage, manning, Quantity::roughness, stage.get(file_terrain_stage), std::nullopt);
  stage.release(file_terrain_stage);
  RatingInputs inputs{.section_heights = stage.get(section_height_stage),
                      .manning = roughness.scale,
                      .manning_grid = roughness.pattern,
                      .minimum_slope = stage.get_number(minimum_slope)};
  const Drainage& drainage = stage.get(drainage_stage);
  const Network& network = stage.get(channel_stage);
  if (const ColumnWrap& wrap = stage.georeference().column_wrap(); wrap && !roughness.pattern.empty())
    inputs.manning_grid = wrap.repeat_grid(roughness.pattern, network.context, 0.0F);
  return compute_rating_curves(drainage, network, stage.get(drainage_target_stage), inputs, stage.progress());
}

const Stage<SpillableVector<RatingCurve>> rating_stage{
    "rating curves",
    {{&file_terrain_stage, &drainage_stage, &channel_stage, &drainage_target_stage, &section_height_stage},
     {&manning, &minimum_slope}},
    {.nanoseconds_per_cell = 50, .result_bytes_per_cell = 2, .peak_bytes_per_cell = 24},
    rate_reaches};

Grid<float> inundate_at_discharge(StageContext& stage) {
  const auto& curves = stage.get(rating_stage);
  const Network& network = stage.get(channel_stage);
  double max_area = 0;
  for (const RatingCurve& curve : curves) max_area = std::max(max_area, curve.catchment_area);
  const DesignFlood flood{stage.get_number(flood_discharge_option),
                          stage.get_optional_number(discharge_area_option).value_or(max_area),
                          stage.get_number(discharge_exponent_option)};
  const auto stages = find_flood_stages(network, curves, flood);
  const float max_stage = stages.empty() ? 0 : *std::ranges::max_element(stages);
  if (max_stage >= rating_stages.back()) {
    stage.log_notice(
        std::format("limited the stage of {} reaches to {} m, where their rating curves end; check ",
                    std::ranges::count(stages, max_stage), max_stage) +
        Message::option(flood_discharge_option.name));
  }
  stage.set_report_value("inundation/reference_area_m2", flood.reference_area);
  stage.set_report_value("inundation/max_stage_m", max_stage);
  auto depths =
      compute_inundation(network.context, stage.get(section_height_stage), stage.get(basins_stage), stages);
  add_fill_depths(depths, stage.get(surface_stage), stage.get(drainage_stage), stage.get(overfill_stage));
  return depths;
}

const Stage<Grid<float>> design_flood_stage{
    "inundation",
    {{&rating_stage, &channel_stage, &basins_stage, &section_height_stage, &surface_stage, &drainage_stage,
      &overfill_stage},
     {&flood_discharge_option, &discharge_area_option, &discharge_exponent_option}},
    {.nanoseconds_per_cell = 2, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    inundate_at_discharge,
    [](const StageContext& stage) { return stage.has_option(flood_discharge_option); }};

void write_inundation(StageContext& stage, Output& output) {
  if (stage.has_option(flood_discharge_option)) return output.write_band(stage.get(design_flood_stage));
  const Grid<float>& hand = stage.get(flood_hand_stage);
  output.write_band(
      compute_inundation(stage.get(channel_stage).context, hand, stage.get_number(flood_stage_option)));
}

void check_flood_options(const StageContext& stage, Layout& /*layout*/) {
  if (!stage.has_option(flood_discharge_option)) return;
  // Compare with the default, because dialogs set every option to the default that they show.
  if (stage.get_optional_number(flood_stage_option) != parse_number(flood_stage_option.fallback)) {
    throw Error(Message::option(flood_stage_option.name) + " and " +
                    Message::option(flood_discharge_option.name) + " both set the height of the flood",
                "omit one of them");
  }
  check_single_band_rasters(stage, {&manning});
}

void write_rating_curves(StageContext& stage, Output& output) {
  const auto& curves = stage.get(rating_stage);
  const Network& network = stage.get(channel_stage);
  const auto last_index =
      std::ranges::lower_bound(rating_stages, stage.get_number(max_stage_option)) - rating_stages.begin();
  const Layer layer =
      output.create_layer("rating_curves", Geometry::point, get_layer_fields("rating_curves"));
  for (std::size_t i = 0; i < curves.size(); ++i) {
    stage.progress()(static_cast<double>(i) / static_cast<double>(curves.size()));
    const RatingCurve curve = curves[i];
    if (!curve.is_defined()) continue;
    const Reach& reach = network.reaches[i];
    const Vertex middle = network.cells[reach.first + (reach.last - reach.first) / 2].position;
    for (int j = 0; j <= last_index; ++j) {
      const RatingPoint& point = curve.points[j];
      layer.write_point({middle.x, middle.y},
                        {i + 1, rating_stages[j], point.discharge, point.flow_area, point.top_width,
                         point.wetted_perimeter, curve.slope, curve.catchment_area});
    }
  }
}

}  // namespace

std::vector<ProductDefinition> define_inundation_products() {
  return {
      {.product =
           {.name = "inundation",
            .title = "Inundation from HAND",
            .group = "Channels",
            .unit = "m",
            .style = Style::depth,
            .help = "The depth of a flood at one stage above the channels, or at a discharge through each "
                    "reach's rating curve. It is for screening: it has no backwater. Nodata where HAND is.",
            .example = "--discharge 25 --manning 0.05"},
       .dependencies = {{&design_flood_stage, &flood_hand_stage, &channel_stage},
                        {&flood_stage_option, &flood_discharge_option, &manning}},
       .write = write_inundation,
       .configure_layout = check_flood_options},
      {.product = {.name = "rating-curves",
                   .title = "Rating curves",
                   .group = "Channels",
                   .storage = Storage::vector,
                   .help = "Discharge, flow area and top width from Manning's equation on each reach's HAND "
                           "geometry, with a row for each reach and stage.",
                   .example = "--manning 0.05 --segment-length 500"},
       .dependencies = {{&rating_stage, &channel_stage}, {&max_stage_option, &manning}},
       .write = write_rating_curves,
       .configure_layout = [](const StageContext& stage,
                              Layout& /*layout*/) { check_single_band_rasters(stage, {&manning}); }},
  };
}

}  // namespace thalweg
