#include "products/hillslopes.hpp"

#include <tuple>

#include "algorithms/channels/profiles.hpp"
#include "algorithms/hillslopes/hilltops.hpp"
#include "algorithms/hillslopes/lengths.hpp"
#include "algorithms/hillslopes/statistics.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/hillslope_table.hpp"
#include "products/streamline_distribution.hpp"

namespace thalweg {
namespace {

/// Every divide, also on valley floors: streamlines start there, whether or not it is a hilltop.
const Stage<Grid<std::uint8_t>> divide_stage{
    "ridges",
    {{&drainage_stage, &channel_stage, &drainage_target_stage, &target_distance_stage}},
    {.nanoseconds_per_cell = 8, .result_bytes_per_cell = 1, .peak_bytes_per_cell = 1},
    [](StageContext& stage) {
      const DrainageTargets& targets = stage.get(target_distance_stage);
      return mark_ridges(stage.get(drainage_stage), stage.get(channel_stage), targets);
    }};

Grid<float> measure_hillslopes(StageContext& stage) {
  const auto& divides = stage.get(divide_stage);
  const Drainage& drainage = stage.get(drainage_stage);
  const DrainageTargets& targets = stage.get(target_distance_stage);
  auto lengths =
      compute_hillslope_length(drainage, stage.get(accumulation_stage), targets, divides, stage.progress());
  const auto statistics = compute_length_statistics(drainage.field, stage.get(channel_stage), targets,
                                                    lengths, stage.georeference().get_up_azimuth());
  stage.set_report_value("hillslope_length_median_m", statistics.quartiles[1]);
  stage.set_report_value("hillslope_length/quartiles_m", statistics.quartiles);
  stage.set_report_value("hillslope_length/bin_edges_m", statistics.bin_edges);
  stage.set_report_value("hillslope_length/bin_area_shares", statistics.bin_fractions);
  stage.set_report_value("hillslope_length/aspect_mean_m", statistics.aspect_means);
  stage.set_report_value("hillslope_length/aspect_area_shares", statistics.aspect_fractions);
  stage.set_report_value("hillslope_length/north_minus_south_m", statistics.north_minus_south);
  stage.set_report_value("hillslope_length/north_minus_south_interval_m", statistics.confidence_interval);
  stage.set_report_value("hillslope_length/flanks_compared", statistics.flank_count);
  return lengths;
}

const Stage<Grid<float>> length_stage{"hillslope length",
                                      {{&drainage_stage, &accumulation_stage, &channel_stage,
                                        &drainage_target_stage, &target_distance_stage, &divide_stage}},
                                      {.nanoseconds_per_cell = 40,
                                       .result_bytes_per_cell = 4,
                                       .peak_bytes_per_cell = 24,
                                       .largest_grid_bytes_per_cell = 16,
                                       .transient_bytes_per_cell = 16},
                                      measure_hillslopes};

}  // namespace

const Stage<SpillableVector<float>> raw_elevation_stage{
    "channel elevations",
    {{&height_stage, &channel_stage}},
    {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 0.2, .peak_bytes_per_cell = 0.2},
    [](StageContext& stage) {
      const Network& network = stage.get(channel_stage);
      return gather_raw_elevations(network, stage.get(height_stage));
    }};

const Stage<DrainageTargets> drainage_target_stage{
    "landings",
    {{&drainage_stage, &channel_stage, &overfill_stage, &raw_elevation_stage}},
    {.nanoseconds_per_cell = 40,
     .result_bytes_per_cell = 8,
     .peak_bytes_per_cell = 20,
     .transient_bytes_per_cell = 8},
    [](StageContext& stage) {
      const Network& network = stage.get(channel_stage);
      // Little else needs the surface, so computing these now frees it before the sweep.
      if (stage.is_requested_later(overfill_stage)) stage.compute(overfill_stage);
      if (stage.is_requested_later(raw_elevation_stage)) stage.compute(raw_elevation_stage);
      // A later call may request other products.
      const bool with_distances = stage.keeps_results() || stage.is_requested_later(target_distance_stage);
      return find_drainage_targets(stage.get(drainage_stage).field, network, stage.progress(),
                                   with_distances);
    }};

const Stage<DrainageTargets> target_distance_stage{
    "landing distances",
    {{&drainage_stage, &channel_stage, &drainage_target_stage}},
    {.nanoseconds_per_cell = 0},
    [](StageContext& stage) {
      const DrainageTargets& targets = stage.get(drainage_target_stage);
      if (!targets.distance.empty()) return targets;
      // They come from the checkpoint of a job with other products.
      const Network& network = stage.get(channel_stage);
      return find_drainage_targets(stage.get(drainage_stage).field, network, stage.progress());
    }};

const Stage<Grid<std::int32_t>> basins_stage{
    "basins",
    {{&drainage_stage, &channel_stage, &drainage_target_stage}},
    {.nanoseconds_per_cell = 2, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      const DrainageTargets& targets = stage.get(drainage_target_stage);
      return draw_basins(stage.get(drainage_stage).field, stage.get(channel_stage), targets);
    }};

const Stage<Grid<std::uint8_t>> hilltop_stage{
    "hilltops",
    {{&drainage_stage, &drainage_target_stage, &target_distance_stage, &divide_stage}},
    {.nanoseconds_per_cell = 12, .result_bytes_per_cell = 1, .peak_bytes_per_cell = 3},
    [](StageContext& stage) {
      const auto& divides = stage.get(divide_stage);
      return mark_hilltops(stage.get(drainage_stage), stage.get(target_distance_stage), divides);
    }};

std::vector<ProductDefinition> define_hillslopes_products() {
  return {
      {.product =
           {.name = "basins",
            .title = "Basins",
            .group = "Hillslopes",
            .storage = Storage::int32,
            .style = Style::categories,
            .in_default_map = true,
            .help =
                "The id of the reach that each cell drains to. A lake is one basin, with the id of its last "
                "reach. 0 for land that reaches the edge, the sea or a sink without meeting a channel."},
       .dependencies = {{&basins_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(basins_stage)); }},
      {.product = {.name = "flanks",
                   .title = "Flanks",
                   .group = "Hillslopes",
                   .storage = Storage::int32,
                   .style = Style::categories,
                   .help = "Basins signed by bank: negative on the left, looking downstream. Channel cells "
                           "count as right. A lake is divided by its main stem alone.",
                   .example = "--segment-length 100"},
       .dependencies = {{&drainage_stage, &channel_stage, &drainage_target_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             const DrainageTargets& targets = stage.get(drainage_target_stage);
             output.write_band(
                 draw_basins(stage.get(drainage_stage).field, stage.get(channel_stage), targets, true));
           }},
      {.product = {.name = "channel-distance",
                   .title = "Distance to the channel",
                   .group = "Hillslopes",
                   .unit = "m",
                   .help = "The distance along the streamline to a channel, a shore or the floor of a closed "
                           "basin. 0 on lakes and rivers; nodata on the sea, and where it meets none."},
       .dependencies = {{&drainage_stage, &drainage_target_stage, &target_distance_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             const DrainageTargets& targets = stage.get(target_distance_stage);
             output.write_band(compute_channel_distance(stage.get(drainage_stage).field, targets));
           }},
      {.product = {.name = "hand",
                   .title = "Height above nearest drainage",
                   .group = "Hillslopes",
                   .unit = "m",
                   .in_default_map = true,
                   .help =
                       "The drop along the streamline to a channel, a water body or the floor of a closed "
                       "basin. 0 on lakes and rivers; nodata on the sea, and where it meets none."},
       .dependencies = {{&drainage_stage, &channel_stage, &drainage_target_stage, &target_distance_stage,
                         &overfill_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             const DrainageTargets& targets = stage.get(target_distance_stage);
             output.write_band(compute_height_above_channel(
                 stage.get(drainage_stage), stage.get(channel_stage), targets, stage.get(overfill_stage)));
           }},
      {.product =
           {.name = "ridges",
            .title = "Ridges",
            .group = "Hillslopes",
            .storage = Storage::byte,
            .style = Style::mask,
            .help =
                "1 on hilltops, as lines one cell wide: the divides that are convex and away from channels."},
       .dependencies = {{&hilltop_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(hilltop_stage)); }},
      {.product = {.name = "midslopes",
                   .title = "Midslopes",
                   .group = "Hillslopes",
                   .storage = Storage::byte,
                   .style = Style::mask,
                   .help = "1 halfway from divide to channel, as lines one cell wide."},
       .dependencies = {{&drainage_stage, &drainage_target_stage, &target_distance_stage, &length_stage}},
       .write =
           [](StageContext& stage, Output& output) {
             const auto& lengths = stage.get(length_stage);
             const Drainage& drainage = stage.get(drainage_stage);
             output.write_band(thin_lines(
                 drainage,
                 mark_midslopes(drainage.field.context, stage.get(target_distance_stage), lengths)));
           }},
      {.product =
           {.name = "hillslope-length",
            .title = "Hillslope length",
            .group = "Hillslopes",
            .unit = "m",
            .in_default_map = true,
            .help =
                "The length from divide to channel or shore of the streamline through the cell. Nodata on "
                "channels and water, and where it leaves the data before it meets either."},
       .dependencies = {{&length_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(length_stage)); }},
      define_hillslope_table(),
      define_streamline_distribution(),
  };
}

}  // namespace thalweg
