#include "algorithms/water/waves.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/water/initial_water.hpp"
#include "grid/angles.hpp"
#include "io/raster/aligned_raster.hpp"
#include "platform/strings.hpp"
#include "products/boundary_file.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/simulation.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// The Earth's angular velocity, in rad/s.
constexpr double earth_rotation_rate = 7.292115e-5;

const Option level{.name = "level",
                   .title = "Water level",
                   .unit = "m",
                   .required = true,
                   .help = "The height of still water. Ground at or above it is a wall."};

const Option initial{
    .name = "initial",
    .title = "Initial surface",
    .kind = OptionKind::raster,
    .unit = "m",
    .help = "The surface's height above the water level at the start; 0 where it has no data."};

const Option friction{
    .name = "friction",
    .title = "Bottom friction",
    .unit = "m/s",
    .fallback = "0.0024",
    .minimum = 0,
    .maximum = 100,
    .help = "The linear friction coefficient r. Waves in a depth H decay at the rate r / 2H."};

const Option wind{.name = "wind",
                  .title = "Wind speed",
                  .kind = OptionKind::number_or_file,
                  .unit = "m/s",
                  .minimum = 0,
                  .maximum = 150,
                  .help =
                      "At 10 m: a number, a raster, or a table of times and speeds, which may have a column "
                      "\"direction\"."};

const Option wind_from{.name = "wind-from",
                       .title = "Wind direction",
                       .unit = "degrees",
                       .fallback = "270",
                       .minimum = 0,
                       .maximum = 360,
                       .help = "Where the wind comes from, clockwise from true north."};

const Option open_edges{.name = "open-edges",
                        .title = "Let waves leave by the edges",
                        .kind = OptionKind::flag,
                        .advanced = true,
                        .help = "This is the default; setting it states that the water is open sea."};

const Option closed_edges{.name = "closed-edges",
                          .title = "Make the edges walls",
                          .kind = OptionKind::flag,
                          .help =
                              "For a tank, or a basin that fills the raster. Otherwise waves leave by the "
                              "raster's edges."};

const Option latitude{.name = "latitude",
                      .title = "Latitude",
                      .unit = "degrees",
                      .minimum = -90,
                      .maximum = 90,
                      .advanced = true,
                      .help = "For the Coriolis force, in place of the DEM's own; 0 turns that force off."};

Timeline read_wave_timeline(const StageContext& stage) { return {stage, {&wind, &boundary_level}}; }

bool has_open_edges(const StageContext& stage) {
  const bool is_closed = stage.get_flag(closed_edges);
  if (!stage.has_option(open_edges)) return !is_closed;
  if (is_closed && stage.get_flag(open_edges)) {
    throw Error(Message::option(open_edges.name) + " contradicts " + Message::option(closed_edges.name),
                "remove one of them");
  }
  return stage.get_flag(open_edges);
}

[[noreturn]] void throw_no_forcing() {
  throw Error("the water has no forcing", "give " + Message::option(initial.name) + ", " +
                                              Message::option(wind.name) + " or a " +
                                              Message::option(boundary_option.name) + " with a level");
}

void check_forcing(const StageContext& stage, Layout& /*layout*/) {
  check_boundary_options(stage);
  if (!stage.has_option(initial) && !stage.has_option(wind) && !stage.has_option(boundary_option))
    throw_no_forcing();
  check_single_band_rasters(stage, {&initial, &wind});
}

/// Returns the wind stress divided by the density of seawater, in m²/s², for `speed` in m/s. The drag
/// coefficient is that of Wu (1982), capped at hurricane speeds.
double compute_wind_stress(double speed) {
  return 1.225 / 1025 * std::min(0.8e-3 + 0.065e-3 * speed, 2.5e-3) * speed * speed;
}

void read_wind(StageContext& stage, const Timeline& timeline, const Terrain& terrain, WaveInputs& sea) {
  const Shape& shape = terrain.context.shape();
  const auto centre =
      stage.dem().georeference().get_geographic_position(shape.column_count / 2.0, shape.row_count / 2.0);
  const double north = centre ? centre->north : -stage.dem().georeference().get_up_azimuth();
  const auto get_grid_components = [&](double magnitude, double azimuth) {
    return std::array{-magnitude * std::sin((azimuth + north) * degree),
                      magnitude * std::cos((azimuth + north) * degree)};
  };
  if (const TimeTable* table = timeline.find_table(wind)) {
    const auto direction_column = table->find_column(Quantity::direction);
    const auto speed_column = table->select_column(
        Quantity::speed, direction_column.transform([](const auto& column) { return column.index; }));
    const auto speeds = table->read_values(speed_column, Quantity::speed);
    const auto directions = direction_column ? table->read_values(*direction_column, Quantity::direction)
                                             : std::vector(speeds.size(), stage.get_number(wind_from));
    const auto interpolate = [&](std::vector<double> values) {
      return timeline.create_series(stage, wind, std::move(values), TimeSeries::Interpolation::interpolate);
    };
    // The direction is that of the interpolated vector, so that the direction of a calm has no effect.
    std::array<TimeSeries, 2> velocity;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      std::vector<double> values;
      for (std::size_t i = 0; i < speeds.size(); ++i)
        values.push_back(get_grid_components(speeds[i], directions[i]).at(axis));
      velocity.at(axis) = interpolate(std::move(values));
    }
    sea.wind = [velocity, speed = interpolate(speeds)](double time) {
      const double east = velocity[0].at(time);
      const double south = velocity[1].at(time);
      const double scale = compute_wind_stress(speed.at(time)) / std::max(std::hypot(east, south), 1e-9);
      return std::array{east * scale, south * scale};
    };
    return;
  }
  const auto [speed, pattern] = read_scaled_field(stage, wind, Quantity::speed, terrain, 0);
  for (float& value : pattern.map_for_update())
    value = std::isnan(value) ? 0 : static_cast<float>(compute_wind_stress(value));
  sea.wind_pattern = pattern;
  sea.wind = [constant_stress = get_grid_components(pattern.empty() ? compute_wind_stress(speed) : 1,
                                                    stage.get_number(wind_from))](double) {
    return constant_stress;
  };
}

/// Returns the Coriolis parameter, in 1/s, for each spacing block of each row.
std::vector<float> compute_coriolis_parameters(StageContext& stage, const Shape& shape) {
  const auto user_latitude = stage.get_optional_number(latitude);
  if (!user_latitude &&
      !stage.dem().georeference().get_geographic_position(shape.column_count / 2.0, shape.row_count / 2.0)) {
    stage.log_notice("the DEM has no latitude, so there is no Coriolis force; set " + Message::option("crs") +
                     " or " + Message::option(latitude.name));
    return {};
  }
  const double block_width = std::min<double>(std::exp2(shape.spacing_shift), shape.column_count);
  std::vector<float> coriolis;
  for (int y = 0; y < shape.row_count; ++y) {
    for (int block = 0; block < shape.spacing_block_count(); ++block) {
      const double x = std::min((block + 0.5) * block_width, shape.column_count - 0.5);
      const double degrees = user_latitude ? *user_latitude
                                           : stage.dem()
                                                 .georeference()
                                                 .get_geographic_position(x, y + 0.5)
                                                 .value_or(GeographicPosition{})
                                                 .latitude;
      coriolis.push_back(static_cast<float>(2 * earth_rotation_rate * std::sin(degrees * degree)));
    }
  }
  return coriolis;
}

void read_wave_boundaries(StageContext& stage, const Timeline& timeline, const Terrain& terrain,
                          WaveInputs& sea) {
  auto [regions, wall_cells] = read_boundary_file(stage, timeline, terrain);
  const auto bed = terrain.height.map_for_reading();
  const auto is_wet = [&](CellCoordinates cell) {
    return bed[terrain.context.shape().get_index(cell[0], cell[1])] < static_cast<float>(sea.level);
  };
  for (const Boundary& region : regions) {
    if (region.kind != Boundary::Kind::level) continue;
    const bool has_water = std::ranges::any_of(region.cells, is_wet);
    if (is_water_source(region) && !has_water) {
      throw Error("a level of " + Message::option(boundary_option.name) + " is held only on land",
                  "move it onto the water, or raise " + Message::option(level.name));
    }
    if (!is_water_source(region) && has_water) {
      throw Error("an open line of " + Message::option(boundary_option.name) +
                      " crosses the water, but waves can leave only by the data's edge",
                  "move it to the edge, or clip the DEM there with " + Message::option("mask"));
    }
  }
  if (!stage.has_option(initial) && !stage.has_option(wind) && std::ranges::none_of(regions, is_water_source))
    throw_no_forcing();
  sea.boundaries = std::move(regions);
  sea.wall_cells = std::move(wall_cells);
}

WaveSolver create_wave_solver(const Terrain& terrain, WaveInputs sea) {
  try {
    return {terrain, std::move(sea)};
  } catch (const NoWaterError& error) {
    throw Error(error.cause(),
                "raise " + Message::option(level.name) + ", and give depths as negative heights");
  }
}

Recorder record_heights(StageContext& stage, Output& output, const Timeline& timeline,
                        const WaveSolver& waves) {
  const Points gauges = read_points(stage.get_string(gauges_option), stage.dem().georeference());
  const Buffer<CellCoordinates> sites(stage.device(),
                                      get_point_cells(gauges, waves.get_rest_depth(), "is not on the water"));
  return create_gauge_recorder(stage, output, timeline, gauges, {{"height_m"}}, [&waves, sites](double time) {
    std::vector<Row> rows;
    for (const float height : waves.interpolate_gauge_levels(time, sites)) rows.push_back({height});
    return rows;
  });
}

/// Linear theory requires wave heights far below the depth. A few cells on any shore violate that, so the
/// warning has a threshold of 5 %.
void report_validity(StageContext& stage, const Shape& shape, const Grid<float>& max_heights,
                     const Grid<float>& rest_depths) {
  const auto heights = max_heights.map_for_reading();
  const auto depths = rest_depths.map_for_reading();
  const double wet_count =
      sum_cells(shape, [&](int x, int y) { return depths[shape.get_index(x, y)] > 0 ? 1 : 0; });
  const double nonlinear_count = sum_cells(shape, [&](int x, int y) {
    return heights[shape.get_index(x, y)] > depths[shape.get_index(x, y)] / 2 ? 1 : 0;
  });
  stage.set_report_value("waves/nonlinear_share", nonlinear_count / wet_count);
  if (nonlinear_count > 0.05 * wet_count) {
    stage.log_notice("waves exceed half the depth on " +
                     format_number(std::round(100 * nonlinear_count / wet_count)) +
                     " % of the water, where linear theory fails; " + Message::option(initial.name) +
                     " is the height above " + Message::option(level.name));
  }
}

/// Writes every requested product, so that they all come from one simulation.
bool simulate_waves(StageContext& stage) {
  const Timeline timeline = read_wave_timeline(stage);
  const Terrain& terrain = stage.get(file_terrain_stage);
  const Shape& shape = terrain.context.shape();
  WaveInputs sea{.level = stage.get_number(level),
                 .friction = stage.get_number(friction),
                 .coriolis = compute_coriolis_parameters(stage, shape),
                 .open_edges = has_open_edges(stage)};
  if (stage.has_option(initial)) {
    const double unit_factor = read_band_unit_factor(stage.get_string(initial), Quantity::length);
    sea.initial_height =
        read_aligned_raster(stage.get_string(initial), stage.dem().georeference(), terrain.context);
    for (float& height : sea.initial_height.map_for_update())
      height = static_cast<float>(height * unit_factor);
  }
  if (stage.has_option(wind)) read_wind(stage, timeline, terrain, sea);
  read_wave_boundaries(stage, timeline, terrain, sea);
  WaveSolver waves = create_wave_solver(terrain, std::move(sea));
  std::vector<Recorder> recorders;
  if (Output* output = stage.get_streamed_output("wave-frames"))
    recorders.push_back(create_frame_recorder(stage, *output, waves, waves.get_rest_depth()));
  if (Output* output = stage.get_streamed_output("wave-gauges"))
    recorders.push_back(record_heights(stage, *output, timeline, waves));
  if (recorders.empty()) timeline.report_unused_start(stage, "the waves");
  run_solver(stage, waves, recorders);

  const Grid<float>& max_heights = waves.get_max_level();
  stage.set_report_value("waves/steps", waves.get_step_count());
  stage.set_report_value("waves/step_s", waves.get_time() / static_cast<double>(waves.get_step_count()));
  stage.set_report_value("waves/greatest_height_m", find_masked_max(max_heights, waves.get_rest_depth()));
  report_validity(stage, shape, max_heights, waves.get_rest_depth());
  if (Output* output = stage.get_streamed_output("wave-height")) output->write_band(max_heights);
  return true;
}

const FullGridStage<bool> waves_stage{
    "waves",
    {{&file_terrain_stage},
     {&level, &duration_option, &initial, &wind, &wind_from, &friction, &open_edges, &closed_edges,
      &boundary_option, &boundary_level, &latitude, &start_option}},
    {.nanoseconds_per_cell = 5000, .peak_bytes_per_cell = 44},
    simulate_waves};

const std::string example_options = "--level 0 --initial hump.tif --duration 3600";

}  // namespace

std::vector<ProductDefinition> define_waves_products() {
  return {
      {.product = {.name = "wave-height",
                   .title = "Greatest wave height",
                   .group = "Water",
                   .unit = "m",
                   .help = "The greatest rise above the water level of long waves, seiches and wind surges, "
                           "by the linear shallow-water equations. Land is nodata.",
                   .example = example_options},
       .dependencies = {{&waves_stage}},
       .configure_layout = check_forcing,
       .streamed_by = &waves_stage},
      {.product = {.name = "wave-frames",
                   .title = "Waves through time",
                   .group = "Water",
                   .unit = "m",
                   .help = "The surface's height above the water level at even intervals, one band for each, "
                           "which QGIS can animate.",
                   .example = example_options + " --frame-interval 60"},
       .dependencies = {{&waves_stage}, {&frame_interval_option}},
       .configure_layout =
           [](const StageContext& stage, Layout& layout) {
             check_forcing(stage, layout);
             configure_frame_bands(stage, read_wave_timeline(stage), layout);
           },
       .streamed_by = &waves_stage},
      {.product = {.name = "wave-gauges",
                   .title = "Wave heights at gauges",
                   .group = "Water",
                   .storage = Storage::vector,
                   .help = "The surface's height above the water level, with a row for each gauge and time.",
                   .example = example_options + " --gauges gauges.csv"},
       .dependencies = {{&waves_stage}, {&gauges_option, &gauge_interval_option}},
       .configure_layout = check_forcing,
       .streamed_by = &waves_stage}};
}

}  // namespace thalweg
