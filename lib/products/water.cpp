#include <algorithm>
#include <cmath>
#include <format>

#include "algorithms/water/edges.hpp"
#include "algorithms/water/initial_water.hpp"
#include "algorithms/water/overland.hpp"
#include "io/raster/aligned_raster.hpp"
#include "products/boundary_file.hpp"
#include "products/breaches.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/simulation.hpp"
#include "products/storm_crossings.hpp"
#include "products/storm_gauges.hpp"
#include "products/storm_inflows.hpp"
#include "products/storm_rain.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option outflow{.name = "outflow",
                     .title = "Where water may leave",
                     .kind = OptionKind::region,
                     .help =
                         "Polygons or a raster. The DEM's edge is open inside them and a wall elsewhere. By "
                         "default it is open wherever the ground does not rise toward it."};

/// Unlike a rating curve, a storm can be frictionless.
const Option storm_manning{
    .name = "manning",
    .title = "Manning's n",
    .kind = OptionKind::number_or_file,
    .unit = "s/m^(1/3)",
    .fallback = "0.03",
    .minimum = 0,
    .maximum = 10,
    .help = "Roughness, as a number or a raster: about 0.015 for paving and 0.1 for woods."};

const Option buildings{
    .name = "buildings",
    .title = "Buildings",
    .kind = OptionKind::region,
    .help = "Polygons or a raster. Water flows round them, and their roofs drain to the ground beside them."};

const Option initial_depth{.name = "initial-depth",
                           .title = "Initial water depth",
                           .kind = OptionKind::raster,
                           .unit = "m",
                           .help =
                               "Water at rest at the start, such as the reservoir of a dam break. Nodata is "
                               "dry. By default only lakes and the sea hold water."};

const Option moment{.name = "moment",
                    .title = "Moment",
                    .kind = OptionKind::choice,
                    .fallback = "greatest",
                    .choices = {"greatest", "final"},
                    .help = "Whether speed and discharge are each cell's greatest, or those at the end."};

const Option arrival_depth{.name = "arrival-depth",
                           .title = "Depth that counts as flooded",
                           .unit = "m",
                           .fallback = "0.05",
                           .minimum = 0.0001,
                           .help = "Water has arrived once it is this deep."};

[[noreturn]] void throw_no_source() {
  throw Error("there is no source of water", "give " + Message::option(rain.name, "50") + ", " +
                                                 Message::option(inflow.name) + ", " +
                                                 Message::option(initial_depth.name) + " or a " +
                                                 Message::option(boundary_option.name) + " with a level");
}

Timeline read_storm_timeline(const StageContext& stage) {
  return {stage, {&rain, &hydrograph, &boundary_level}};
}

void check_sources(const StageContext& stage, Layout& /*layout*/) {
  if (stage.has_option(hydrograph) && !stage.has_option(inflow)) {
    throw Error(Message::option(hydrograph.name) + " needs " + Message::option(inflow.name) +
                ", the points where it enters");
  }
  check_boundary_options(stage);
  if (std::ranges::none_of(std::array{&rain, &inflow, &initial_depth, &boundary_option},
                           [&](const Option* option) { return stage.has_option(*option); }))
    throw_no_source();
  check_single_band_rasters(stage, {&storm_manning, &outflow, &buildings, &initial_depth});
  check_rain_options(stage);
}

/// Returns flags for the cells of buildings and walls, or nothing if there is none.
SpillableVector<std::uint8_t> read_solid_cells(StageContext& stage, const GridContext& context,
                                               const std::vector<CellCoordinates>& wall_cells) {
  SpillableVector<std::uint8_t> solid;
  if (stage.has_option(buildings)) {
    solid = read_region_mask(stage.get_string(buildings), stage.dem().georeference(), context);
    if (std::ranges::none_of(solid, std::identity())) {
      throw Error(Message::option(buildings.name, stage.get_string(buildings)) +
                      " covers the centre of no cell of the DEM",
                  "check its extent and CRS");
    }
  } else if (!wall_cells.empty()) {
    solid = context.make_vector<std::uint8_t>(context.shape().padded_cell_count());
  }
  for (const auto [x, y] : wall_cells) solid[context.shape().get_index(x, y)] = 1;
  return solid;
}

Grid<float> read_initial_depth(const StageContext& stage, const GridContext& context) {
  if (!stage.has_option(initial_depth)) return {};
  constexpr float max_depth = 12'000;  // Metres: deeper than any ocean.
  const std::string name = stage.get_string(initial_depth);
  const auto unit_factor = static_cast<float>(read_band_unit_factor(name, Quantity::length));
  const auto depths = read_aligned_raster(name, stage.dem().georeference(), context);
  for (float& depth : depths.map_for_update()) {
    depth = std::isnan(depth) ? 0 : std::max(depth * unit_factor, 0.0F);
    if (depth > max_depth) {
      throw Error(Message::option(initial_depth.name, name) +
                      std::format(" has a depth of {:g} m, and the maximum is {} m", depth, max_depth),
                  "check its unit and its nodata value");
    }
  }
  return depths;
}

struct Storm {
  OverlandInputs inputs;
  Grid<float> open_ground;  ///< The terrain's heights, with NaN in buildings and walls.
  std::vector<Crossing> crossings;
};

void report_initial_water(StageContext& stage, const InitialWater& water) {
  stage.set_report_value("water/filled_lake_count", water.filled_lake_count);
  stage.set_report_value("water/held_sea_count", water.held_seas.size());
  constexpr float max_tide = 5;  // Metres.
  const auto inland_sea = std::ranges::find_if(
      water.held_seas, [](const WaterBody& sea) { return std::abs(sea.level) > max_tide; });
  if (inland_sea == water.held_seas.end()) return;
  stage.log_notice(std::format("{:.3g} km² of open water at the edge of the data is held at {:g} m, and "
                               "takes all water that reaches it; if it is land, set ",
                               inland_sea->area / 1e6, inland_sea->level) +
                   Message::option("water-bodies", "none"));
}

Storm read_storm(StageContext& stage, const Timeline& timeline, const Terrain& terrain) {
  // Drainage runs first, so that its grids are freed before those of the storm are read.
  const StormDrainage& drainage = stage.get(storm_drainage_stage);
  const GridContext& context = terrain.context;
  const Terrain surface{context, fill_nodata_holes(terrain)};
  auto [regions, wall_cells] = read_boundary_file(stage, timeline, surface);
  if (!stage.has_option(rain) && !stage.has_option(inflow) && !stage.has_option(initial_depth) &&
      std::ranges::none_of(regions, is_water_source))
    throw_no_source();
  OverlandInputs inputs{
      .rain = read_rain(stage, timeline, terrain),
      .manning = read_scaled_field(stage, storm_manning, Quantity::roughness, terrain, std::nullopt),
      .soil = read_soil(stage, terrain),
      .boundaries = {.regions = std::move(regions)},
      .solid = read_solid_cells(stage, context, wall_cells),
      .initial_depth = read_initial_depth(stage, context)};
  const auto open_ground = mask_solid_cells(context, terrain.height, inputs.solid);
  const auto bed = mask_solid_cells(context, surface.height, inputs.solid);
  inputs.inflows = read_inflows(stage, timeline, terrain, open_ground);
  if (stage.has_option(outflow))
    inputs.boundaries.outflow =
        read_region_mask(stage.get_string(outflow), stage.dem().georeference(), context);
  auto crossings = read_crossings(stage, drainage, surface, bed, wall_cells);
  for (const Crossing& crossing : crossings) inputs.culverts.push_back(crossing.culvert);
  const auto& overflow_levels = drainage.overflow_levels;
  report_initial_water(stage, add_initial_water(surface, bed, drainage.water,
                                                overflow_levels.subspan(0, overflow_levels.size()), inputs));
  return {std::move(inputs), open_ground, std::move(crossings)};
}

OverlandSolver create_overland_solver(const Terrain& terrain, OverlandInputs storm) {
  try {
    return {terrain, std::move(storm)};
  } catch (const OutflowMaskError& error) {
    throw Error(Message::option(outflow.name) + " covers none of the DEM's edge", error.remedy());
  }
}

void report_balance(StageContext& stage, const OverlandSolver& solver) {
  const WaterBalance balance = solver.compute_balance();
  stage.set_report_value("water/steps", solver.get_step_count());
  stage.set_report_value("water/rain_m3", balance.rain);
  stage.set_report_value("water/inflow_m3", balance.inflow);
  stage.set_report_value("water/initial_m3", balance.initial);
  stage.set_report_value("water/boundary_inflow_m3", balance.boundary_inflow);
  stage.set_report_value("water/infiltration_m3", balance.infiltration);
  stage.set_report_value("water/outflow_m3", balance.outflow);
  stage.set_report_value("water/stored_m3", balance.stored);
  stage.set_report_value("water/balance_error", balance.get_relative_error());
}

/// Writes every requested product, so that they all come from one simulation.
bool simulate_storm(StageContext& stage) {
  const Timeline timeline = read_storm_timeline(stage);
  const Terrain& terrain = stage.get(file_terrain_stage);
  Output* const speed = stage.get_streamed_output("water-speed");
  Output* const discharge = stage.get_streamed_output("water-discharge");
  Output* const arrival = stage.get_streamed_output("water-arrival");
  Output* const hazard = stage.get_streamed_output("water-hazard");
  const bool uses_final_flow =
      (speed != nullptr || discharge != nullptr) && stage.get_string(moment) == "final";

  auto [storm, open_ground, crossings] = read_storm(stage, timeline, terrain);
  storm.track_hazard = hazard != nullptr;
  storm.track_speed = speed != nullptr && !uses_final_flow;
  storm.track_discharge = discharge != nullptr && !uses_final_flow;
  storm.arrival_depth = arrival != nullptr ? stage.get_number(arrival_depth) : 0;
  OverlandSolver solver = create_overland_solver(terrain, std::move(storm));
  std::vector<Recorder> recorders;
  if (Output* output = stage.get_streamed_output("water-frames"))
    recorders.push_back(create_frame_recorder(stage, *output, solver, open_ground));
  if (Output* output = stage.get_streamed_output("water-gauges"))
    recorders.push_back(record_hydrographs(stage, *output, timeline, terrain, solver));
  if (recorders.empty()) timeline.report_unused_start(stage, "the storm");
  run_solver(stage, solver, recorders);

  report_balance(stage, solver);
  report_hyetograph(stage, solver);
  report_crossings(stage, stage.get_streamed_output("water-crossings"), crossings,
                   solver.read_culvert_flows());
  stage.set_report_value("water/greatest_depth_m", find_masked_max(solver.get_max_level(), open_ground));
  const auto write_product = [&](Output* output, const Grid<float>& grid) {
    if (output != nullptr) write_masked_band(*output, grid, open_ground);
  };
  const OverlandSolver::Flow motion = uses_final_flow ? solver.compute_flow() : solver.get_max_flow();
  write_product(stage.get_streamed_output("water-depth"), solver.get_max_level());
  write_product(stage.get_streamed_output("water-final-depth"), solver.get_level());
  write_product(speed, motion.speed);
  write_product(discharge, motion.discharge);
  write_product(hazard, solver.get_max_flow().hazard);
  write_product(arrival, solver.get_arrival_times());
  return true;
}

const FullGridStage<bool> overland_stage{
    "overland flow",
    {{&file_terrain_stage, &storm_drainage_stage},
     append_rain_options({&duration_option, &storm_manning, &inflow, &hydrograph, &initial_depth, &buildings,
                          &boundary_option, &boundary_level, &outflow, &culverts_option, &start_option})},
    {.nanoseconds_per_cell = 40'000, .peak_bytes_per_cell = 132},
    simulate_storm};

ProductDefinition define_storm_product(
    Product product, std::vector<const Option*> options = {},
    std::function<void(const StageContext&, Layout&)> configure_layout = check_sources) {
  product.group = "Water";
  product.example = "--rain 50 --duration 1800" + product.example;
  return {.product = std::move(product),
          .dependencies = {{&overland_stage}, std::move(options)},
          .configure_layout = std::move(configure_layout),
          .streamed_by = &overland_stage};
}

}  // namespace

std::vector<ProductDefinition> define_water_products() {
  return {
      define_storm_product(
          {.name = "water-depth",
           .title = "Greatest water depth",
           .unit = "m",
           .style = Style::depth,
           .help = "The greatest depth that rain and inflows reach as they run over the raw DEM, by the "
                   "shallow-water equations. Water passes under roads where the network does, and leaves by "
                   "the DEM's edges."}),
      define_storm_product({.name = "water-final-depth",
                            .title = "Final water depth",
                            .unit = "m",
                            .style = Style::depth,
                            .help = "The depth of overland flow at the end of the run."}),
      define_storm_product({.name = "water-speed",
                            .title = "Water speed",
                            .unit = "m/s",
                            .help = "The depth-averaged speed of overland flow: the greatest, or the final."},
                           {&moment}),
      define_storm_product(
          {.name = "water-discharge",
           .title = "Water discharge",
           .unit = "m2/s",
           .style = Style::logarithmic,
           .help =
               "Discharge for each metre of width, which is depth times speed: the greatest, or the final."},
          {&moment}),
      define_storm_product(
          {.name = "water-hazard",
           .title = "Flood hazard",
           .unit = "m2/s",
           .help = "The greatest depth x (speed + 0.5 m/s), with no debris factor. Above 0.75 it is a danger "
                   "for some people, above 1.25 for most, and above 2.5 for all."}),
      define_storm_product(
          {.name = "water-arrival",
           .title = "Flood arrival time",
           .unit = "s",
           .help = "When the water first reaches the arrival depth; nodata where it never does.",
           .example = " --arrival-depth 0.1"},
          {&arrival_depth}),
      define_storm_product(
          {.name = "water-frames",
           .title = "Water depth through time",
           .unit = "m",
           .style = Style::depth,
           .help = "The depth of overland flow at even intervals, one band for each, which QGIS can animate.",
           .example = " --frame-interval 60"},
          {&frame_interval_option},
          [](const StageContext& stage, Layout& layout) {
            check_sources(stage, layout);
            configure_frame_bands(stage, read_storm_timeline(stage), layout);
          }),
      define_storm_product(
          {.name = "water-gauges",
           .title = "Hydrographs at gauges",
           .storage = Storage::vector,
           .help = "Depth, level, speed and discharge of overland flow, with a row for each gauge and time.",
           .example = " --gauges gauges.csv"},
          get_storm_gauge_options()),
      define_storm_product({.name = "water-crossings",
                            .title = "Flow through culverts and bridges",
                            .storage = Storage::vector,
                            .style = Style::lines,
                            .help = "A line for each crossing that passes water under a road or bank, with "
                                    "its source, size, peak discharge and greatest headwater.",
                            .example = " --culverts culverts.gpkg",
                            .layers = {"crossings"}})};
}

}  // namespace thalweg
