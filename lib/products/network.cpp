#include "products/network.hpp"

#include <future>

#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/breaches.hpp"
#include "products/catalogue.hpp"
#include "products/main_catchments.hpp"
#include "products/outline_writer.hpp"
#include "products/profiles.hpp"
#include "products/water_bodies.hpp"

namespace thalweg {
namespace {

void write_reaches(const Network& network, const ChannelProfile& channel_profile,
                   const SpillableVector<ReachProfile>& profiles, Output& output) {
  const Layer layer = output.create_layer("reaches", Geometry::line_z, get_layer_fields("reaches"));
  std::vector<GridPoint> line;
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    const Reach& reach = network.reaches[i];
    const ReachProfile& profile = profiles[i];
    line.clear();
    line.reserve(reach.last - reach.first + 1);
    for (auto link = reach.first; link < reach.last; ++link)
      line.push_back(get_profile_vertex(network, channel_profile, link));
    line.push_back({reach.end.x, reach.end.y, get_end_elevation(network, channel_profile, reach)});
    layer.write_line(line,
                     {i + 1, reach.downstream + 1, reach.strahler, reach.shreve, reach.hack, reach.length,
                      profile.drop, profile.slope, profile.area, reach.outlet_distance, profile.chi,
                      profile.steepness, profile.has_edge_inflow, network.cells[reach.first].water_body_id});
  }
}

/// Writes a layer of the points where reaches start. `flag` selects heads or confluences.
void write_nodes(const Network& network, const ChannelProfile& channel_profile, const std::string& name,
                 std::uint8_t flag, Output& output) {
  const Layer layer = output.create_layer(name, Geometry::point_z, get_layer_fields(name));
  for (const Reach& reach : network.reaches) {
    const ChannelCell& cell = network.cells[reach.first];
    if ((cell.flags & flag) == 0) continue;
    layer.write_point(get_profile_vertex(network, channel_profile, reach.first),
                      {cell.reach + 1, reach.strahler, reach.outlet_distance + reach.length});
  }
}

void write_network(StageContext& stage, Output& output) {
  const auto& profiles = stage.get(profile_stage);
  const Network& network = stage.get(channel_stage);
  const MainCatchments catchments(network, profiles);
  auto pending_outlines = std::async(std::launch::async, [&, labels = stage.get(basins_stage)] {
    return Outlines(network.context, labels, catchments.get_parent_labels());
  });
  const ChannelProfile& channel_profile = stage.get(channel_profile_stage);
  auto pending_profiles =
      std::async(std::launch::async, [&] { return select_reported_profiles(network, channel_profile); });
  write_reaches(network, channel_profile, profiles, output);
  write_nodes(network, channel_profile, "heads", channel_flag::head, output);
  write_nodes(network, channel_profile, "confluences", channel_flag::confluence, output);

  const Layer outlets = output.create_layer("outlets", Geometry::point_z, get_layer_fields("outlets"));
  std::vector<std::int32_t> ids;
  for (const Reach& reach : network.reaches) {
    const double area = profiles[ids.size()].area;
    ids.push_back(static_cast<std::int32_t>(ids.size()) + 1);
    if (reach.downstream < 0)
      outlets.write_point({reach.end.x, reach.end.y, reach.end_level}, {ids.back(), reach.strahler, area});
  }

  const Layer basins = output.create_layer("basins", Geometry::polygons, get_layer_fields("basins"));
  const Outlines outlines = pending_outlines.get();
  write_outlines(outlines, ids, stage.progress(), [&](std::size_t i, const std::vector<Polygon>& parts) {
    if (!parts.empty()) basins.write_polygons(parts, {ids[i], profiles[i].basin_area});
  });
  report_long_profiles(stage, network, channel_profile, pending_profiles.get());
  write_water_body_layer(stage, output);
  write_breach_layer(stage, output);
  catchments.write_layer(outlines, stage.progress(), output);
}

}  // namespace

const Stage<SpillableVector<ReachProfile>> profile_stage{
    "reach profiles",
    {{&channel_stage, &channel_profile_stage}},
    {.nanoseconds_per_cell = 1, .peak_bytes_per_cell = 0.2},
    [](StageContext& stage) {
      const ChannelProfile& profile = stage.get(channel_profile_stage);
      return profile_reaches(stage.get(channel_stage), profile);
    }};

std::vector<ProductDefinition> define_network_products() {
  std::vector<ProductDefinition> definitions{
      {.product = {.name = "network",
                   .title = "Channel network",
                   .group = "Channels",
                   .storage = Storage::vector,
                   .style = Style::network,
                   .in_default_map = true,
                   .help = "The layers reaches, heads, confluences, outlets, basins, water_bodies, "
                           "breaches and main_catchments. Reaches run "
                           "downstream and carry their orders, length, slope, area, chi and steepness.",
                   .example = "--channel-area 10000",
                   .layers = {"reaches", "heads", "confluences", "outlets", "basins", "water_bodies",
                              "breaches", "main_catchments"}},
       .dependencies = {{&drainage_stage, &cut_flow_stage, &water_catchment_stage, &channel_stage,
                         &channel_profile_stage, &profile_stage, &basins_stage}},
       .write = write_network},
  };
  definitions.append_range(define_profiles_products());
  return definitions;
}

}  // namespace thalweg
