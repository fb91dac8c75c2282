#include "products/channels.hpp"

#include <algorithm>
#include <array>

#include "algorithms/channels/rasters.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/breaches.hpp"
#include "products/catalogue.hpp"
#include "products/water_bodies.hpp"

namespace thalweg {
namespace {

const Option segment_length{
    .name = "segment-length",
    .title = "Longest reach",
    .unit = "m",
    .minimum = 0,
    .above_minimum = true,
    .advanced = true,
    .help = "Cuts longer reaches into equal parts, each with its own id, basin and flanks."};

Network link_channels(StageContext& stage) {
  const TraceRequest& request = stage.get(heads_stage);
  const Accumulation& accumulation = stage.get(accumulation_stage);
  Network network = build_network(stage.get(drainage_stage), accumulation, request,
                                  stage.get_optional_number(segment_length));
  // Little else needs the areas, so computing these now frees them before the sweep of targets.
  if (stage.is_requested_later(cut_flow_stage)) stage.compute(cut_flow_stage);
  if (stage.is_requested_later(water_catchment_stage)) stage.compute(water_catchment_stage);
  double length = 0;
  double water_length = 0;
  int head_count = 0;
  for (const Reach& reach : network.reaches) {
    (network.cells[reach.first].water_body_id == 0 ? length : water_length) += reach.length;
    head_count += (network.cells[reach.first].flags & channel_flag::head) != 0 ? 1 : 0;
  }
  double land_area = accumulation.area_land;
  for (const WaterBody& body : network.water.bodies) land_area -= body.kind == WaterKind::sea ? 0 : body.area;
  stage.set_report_value("head_count", head_count);
  stage.set_report_value("reach_count", network.reaches.size());
  stage.set_report_value("channel_length_km", length / 1000);
  stage.set_report_value("drainage_density_per_km", length > 0 ? 1000 * length / land_area : 0);
  stage.set_report_value("water_path_length_km", water_length / 1000);
  return network;
}

template <class T>
ProductDefinition define_network_raster(Product product, Grid<T> (*draw)(const Network&, const FlowField&)) {
  product.group = "Channels";
  product.storage = std::is_same_v<T, float> ? Storage::float32 : Storage::byte;
  return {
      std::move(product), {{&drainage_stage, &channel_stage}}, [draw](StageContext& stage, Output& output) {
        const Network& network = stage.get(channel_stage);
        output.write_band(draw(network, stage.get(drainage_stage).field));
      }};
}

}  // namespace

const Stage<Network> channel_stage{
    "channels",
    {{&drainage_stage, &accumulation_stage, &heads_stage, &cut_flow_stage, &water_catchment_stage},
     {&segment_length}},
    {.nanoseconds_per_cell = 4, .result_bytes_per_cell = 2, .peak_bytes_per_cell = 4},
    link_channels};

bool is_unaffected_by_segmentation(const Product& product, const Option& option) {
  constexpr std::array<std::string_view, 11> product_names{
      "streamline-distribution", "chi",   "steepness",        "channels", "channel-flags",
      "channel-length",          "links", "channel-distance", "hand",     "streamlines",
      "depth-to-water"};
  return &option == &segment_length && std::ranges::contains(product_names, product.name);
}

std::vector<ProductDefinition> define_channels_products() {
  return {
      define_network_raster(
          {.name = "channels",
           .title = "Channels",
           .style = Style::order,
           .in_default_map = true,
           .help = "The Strahler order of the channel network; 0 off it. Heads are found from the terrain "
                   "itself.",
           .example = "--sensitivity 2"},
          draw_orders),
      define_network_raster(
          {.name = "channel-flags",
           .title = "Channel flags",
           .style = Style::categories,
           .help = "The sum of 1 for a channel, 2 for a head, 4 for a tail, 8 for a confluence, 16 for a "
                   "confluence's major inflow, 32 for a minor one and 64 for a path across a lake or along a "
                   "wide river."},
          draw_flags),
      define_network_raster(
          {.name = "channel-length",
           .title = "Channel length",
           .unit = "m",
           .help = "The distance down the network from the farthest head. Nodata off the network."},
          draw_lengths),
      define_network_raster(
          {.name = "links",
           .title = "Downstream links",
           .style = Style::categories,
           .help = "The next cell downstream in ESRI's D8 codes, from 1 for east clockwise to 128; 0 where "
                   "flow ends."},
          draw_links),
  };
}

}  // namespace thalweg
