#include <cmath>
#include <format>

#include "algorithms/rays/light.hpp"
#include "algorithms/rays/sun.hpp"
#include "algorithms/rays/viewshed.hpp"
#include "io/table/calendar.hpp"
#include "io/vector/features.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/output_limit.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option refraction{
    .name = "refraction",
    .title = "Refraction coefficient",
    .fallback = "0.142857",
    .minimum = -1,
    .maximum = 1,
    .advanced = true,
    .help = "A ray's curvature as a share of the Earth's: 0 for no air, 1 for a flat Earth."};

const Option sun_azimuth{.name = "sun-azimuth",
                         .title = "Sun azimuth",
                         .unit = "degree",
                         .fallback = "315",
                         .minimum = -360,
                         .maximum = 360,
                         .help = "Clockwise from grid north."};

const Option sun_elevation{.name = "sun-elevation",
                           .title = "Sun elevation",
                           .unit = "degree",
                           .fallback = "45",
                           .minimum = -90,
                           .maximum = 90,
                           .help = "Above the level, as the sun appears."};

const Option sun_time{.name = "time",
                      .title = "Time",
                      .kind = OptionKind::text,
                      .help = "Places the sun by a time with its zone, such as 2024-06-21T14:30+02:00."};

const Option sun_date{
    .name = "date",
    .title = "Date, for hours of sun",
    .kind = OptionKind::text,
    .help = "Gives the hours of direct sun on a date, such as 2024-06-21, in place of shadows."};

const Option sun_interval{.name = "sun-interval",
                          .title = "Time between suns",
                          .unit = "min",
                          .fallback = "5",
                          .minimum = 0.25,
                          .maximum = 120,
                          .advanced = true,
                          .help = "How often the sun is placed during the date."};

const Option kind{
    .name = "kind",
    .title = "Kind of sky view",
    .kind = OptionKind::choice,
    .fallback = "solid-angle",
    .choices = {"solid-angle", "radiative"},
    .help = "The open share of the sky, or the share of an even sky's light that the slope receives."};

const Option azimuths{.name = "azimuths",
                      .title = "Azimuths",
                      .kind = OptionKind::integer,
                      .fallback = "16",
                      .minimum = 4,
                      .maximum = 720,
                      .help = "How many directions to look in, evenly spaced clockwise from grid north."};

const Option radius{.name = "radius",
                    .title = "Search radius",
                    .unit = "m",
                    .minimum = 0,
                    .above_minimum = true,
                    .help = "Ignores ground that is farther away. By default the whole DEM counts."};

const Option observer_points{.name = "points",
                             .title = "Observers",
                             .kind = OptionKind::points,
                             .required = true,
                             .help = "Where the observers stand. Each is moved to the centre of its cell."};

const Option eye_height{.name = "eye-height",
                        .title = "Eye height",
                        .unit = "m",
                        .fallback = "2",
                        .minimum = 0,
                        .help = "Of each observer, above the ground."};

const Option target_height{.name = "target-height",
                           .title = "Target height",
                           .unit = "m",
                           .fallback = "0",
                           .minimum = 0,
                           .help = "Of the thing to be seen, above each cell."};

const Option range{.name = "range",
                   .title = "Range",
                   .unit = "m",
                   .minimum = 0,
                   .above_minimum = true,
                   .help = "The farthest that an observer sees. By default there is no limit."};

bool is_on_earth(const Georeference& georeference) {
  return std::abs(georeference.get_body_radius() / RayParameters{}.body_radius - 1) < 0.01;
}

RayParameters get_ray_parameters(const StageContext& stage, std::optional<double> max_distance = {}) {
  const bool has_atmosphere = is_on_earth(stage.dem().georeference()) || stage.has_option(refraction);
  return {.body_radius = stage.dem().georeference().get_body_radius(),
          .refraction = has_atmosphere ? stage.get_number(refraction) : 0,
          .max_distance = max_distance.value_or(RayParameters{}.max_distance)};
}

/// Formats with up to six significant digits and no trailing zeros.
std::string format_angle(double number) { return std::format("{:g}", number); }

Instant parse_date(const std::string& text) {
  const auto date = parse_date_time(text);
  if (!date || date->has_time)
    throw Error(std::format("\"{}\" is not a date", text), "write it like 2024-06-21");
  return Instant(Instant::duration(date->seconds));
}

Instant parse_time(const std::string& text) {
  const auto time = parse_date_time(text);
  if (!time || !time->has_time) {
    throw Error(std::format("\"{}\" is not a time", text), "write it like 2024-06-21T14:30+02:00");
  }
  if (!time->has_zone) {
    throw Error(std::format("the time {} has no zone", text),
                "end it with Z for UTC, or with an offset such as +02:00");
  }
  return Instant(Instant::duration(time->seconds));
}

GeographicPosition get_location(const Georeference& georeference, int x, int y) {
  const auto location = georeference.get_geographic_position(x + 0.5, y + 0.5);
  if (!location || !is_on_earth(georeference)) {
    throw Error(
        Message::option("time") + " and " + Message::option("date") + " need the DEM's location on Earth",
        "set " + Message::option("crs") + ", or use " + Message::option("sun-azimuth") + " and " +
            Message::option("sun-elevation"));
  }
  return *location;
}

GeographicPosition get_central_location(const Georeference& georeference) {
  return get_location(georeference, georeference.shape().column_count / 2,
                      georeference.shape().row_count / 2);
}

DirectionField make_sun_field(const Georeference& georeference, Instant time) {
  return [&georeference, time](int x, int y) {
    const GeographicPosition location = get_location(georeference, x, y);
    const Direction sun = get_sun_direction(time, location.latitude, location.longitude);
    return Direction{sun.azimuth + location.north, sun.elevation};
  };
}

void configure_shadow_layout(const StageContext& stage, Layout& layout) {
  const bool has_angles = stage.has_option(sun_azimuth) || stage.has_option(sun_elevation);
  if (stage.has_option(sun_time) ? has_angles || stage.has_option(sun_date)
                                 : has_angles && stage.has_option(sun_date)) {
    throw Error("the sun's position is set in more than one way",
                "set only " + Message::option("time") + ", only " + Message::option("date") + ", or only " +
                    Message::option("sun-azimuth") + " and " + Message::option("sun-elevation"));
  }
  Band& band = layout.bands.front();
  if (stage.has_option(sun_date)) {
    parse_date(stage.get_string(sun_date));
    get_central_location(stage.dem().georeference());
    layout.storage = Storage::float32;
    band = {"hours of direct sun", "h", {{"DATE", stage.get_string(sun_date)}}};
    return;
  }
  Direction sun{stage.get_number(sun_azimuth), stage.get_number(sun_elevation)};
  if (stage.has_option(sun_time)) {
    const Instant time = parse_time(stage.get_string(sun_time));
    const GeographicPosition location = get_central_location(stage.dem().georeference());
    sun = get_sun_direction(time, location.latitude, location.longitude);
    sun.azimuth =
        std::fmod(sun.azimuth + location.north + stage.dem().georeference().get_up_azimuth() + 720, 360);
  }
  band.metadata = {{"SUN_AZIMUTH", format_angle(sun.azimuth)},
                   {"SUN_ELEVATION", format_angle(sun.elevation)}};
}

Grid<float> cast_shadows(StageContext& stage) {
  const Georeference& georeference = stage.dem().georeference();
  const Terrain& terrain = stage.get(file_terrain_stage);
  if (stage.has_option(sun_date)) {
    const std::chrono::duration<double> interval(60 * stage.get_number(sun_interval));
    std::vector<DirectionField> suns;
    for (const Instant time : sample_day(parse_date(stage.get_string(sun_date)),
                                         get_central_location(georeference).longitude, interval)) {
      suns.push_back(make_sun_field(georeference, time));
    }
    return compute_sun_hours(terrain, suns, get_ray_parameters(stage), stage.progress());
  }
  const DirectionField sun =
      stage.has_option(sun_time)
          ? make_sun_field(georeference, parse_time(stage.get_string(sun_time)))
          : make_uniform_field({stage.get_number(sun_azimuth) - georeference.get_up_azimuth(),
                                stage.get_number(sun_elevation)});
  if (sun(georeference.shape().column_count / 2, georeference.shape().row_count / 2).elevation < 0) {
    stage.log_notice("the sun is down at the DEM's centre");
  }
  return compute_shadow(terrain, sun, get_ray_parameters(stage), stage.progress());
}

Grid<std::int32_t> count_observers(StageContext& stage) {
  const Points points = read_points(stage.get_string(observer_points), stage.dem().georeference());
  const Terrain& terrain = stage.get(file_terrain_stage);
  std::vector<Observer> observers;
  for (const auto heights = terrain.height.map_for_reading(); const Point& point : points.points) {
    const Observer& observer =
        observers.emplace_back(Observer{static_cast<int>(point.x), static_cast<int>(point.y)});
    if (std::isnan(heights[terrain.context.shape().get_index(observer.x, observer.y)])) {
      throw Error(point.name + " is on a cell without data", "move it onto the DEM");
    }
  }
  return compute_viewshed(terrain, observers, {stage.get_number(eye_height), stage.get_number(target_height)},
                          get_ray_parameters(stage, stage.get_optional_number(range)), stage.progress());
}

std::vector<double> get_horizon_azimuths(const StageContext& stage, double first) {
  return make_even_azimuths(static_cast<int>(stage.get_integer(azimuths)), first);
}

void configure_horizon_layout(const StageContext& stage, Layout& layout) {
  const std::vector<double> band_azimuths = get_horizon_azimuths(stage, 0);
  // With the default band count the output is proportional to the DEM, so it needs no limit.
  if (stage.get_integer(azimuths) > std::stoi(azimuths.fallback)) {
    check_output_size(
        static_cast<double>(stage.dem().shape().cell_count()) * sizeof(float) * stage.get_number(azimuths),
        Message::option("azimuths", stage.get_string(azimuths)),
        "decrease " + Message::option("azimuths") + ", or clip the DEM");
  }
  layout.bands.clear();
  for (const double azimuth : band_azimuths) {
    layout.bands.push_back(
        {"horizon at azimuth " + format_angle(azimuth), "degree", {{"AZIMUTH", format_angle(azimuth)}}});
  }
}

// Bytes per cell: 11 for the Relief, and 4 for the result.
constexpr double ray_bytes_per_cell = 15;

const FullGridStage<Grid<float>> shadow_stage{
    "shadow",
    {{&file_terrain_stage}, {&sun_azimuth, &sun_elevation, &sun_time, &sun_date, &sun_interval, &refraction}},
    {.nanoseconds_per_cell = 20, .result_bytes_per_cell = 4, .peak_bytes_per_cell = ray_bytes_per_cell},
    cast_shadows};

const FullGridStage<Grid<float>> sky_view_stage{
    "sky view",
    {{&file_terrain_stage}, {&kind, &azimuths, &radius, &refraction}},
    {.nanoseconds_per_cell = 600, .result_bytes_per_cell = 4, .peak_bytes_per_cell = ray_bytes_per_cell},
    [](StageContext& stage) {
      return compute_sky_view(
          stage.get(file_terrain_stage),
          stage.get_string(kind) == "radiative" ? SkyViewKind::radiative : SkyViewKind::solid_angle,
          static_cast<int>(stage.get_integer(azimuths)),
          get_ray_parameters(stage, stage.get_optional_number(radius)), stage.progress());
    }};

const FullGridStage<bool> horizon_stage{
    "horizons",
    {{&file_terrain_stage}, {&azimuths, &radius, &refraction}},
    {.nanoseconds_per_cell = 700, .peak_bytes_per_cell = ray_bytes_per_cell},
    [](StageContext& stage) {
      compute_horizons(
          stage.get(file_terrain_stage),
          get_horizon_azimuths(stage, -stage.dem().georeference().get_up_azimuth()),
          get_ray_parameters(stage, stage.get_optional_number(radius)),
          [&](const Grid<float>& band) { stage.get_streamed_output("horizon")->write_band(band); },
          stage.progress());
      return true;
    }};

const FullGridStage<Grid<std::int32_t>> viewshed_stage{
    "viewshed",
    {{&file_terrain_stage}, {&observer_points, &eye_height, &target_height, &range, &refraction}},
    {.nanoseconds_per_cell = 50, .result_bytes_per_cell = 4, .peak_bytes_per_cell = ray_bytes_per_cell},
    count_observers};

}  // namespace

std::vector<ProductDefinition> define_rays_products() {
  return {
      {.product = {.name = "shadow",
                   .title = "Shadow",
                   .group = "Light",
                   .storage = Storage::byte,
                   .style = Style::shade,
                   .help = "1 where the ground hides the sun, and 0 where it is lit. With a date, the hours "
                           "of direct sun.",
                   .example = "--time 2024-12-21T09:00-08:00"},
       .dependencies = {{&shadow_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(shadow_stage)); },
       .configure_layout = configure_shadow_layout},
      {.product =
           {.name = "sky-view",
            .title = "Sky-view factor",
            .group = "Light",
            .style = Style::shade,
            .help =
                "How much of the sky the cell sees, from 0 to 1. It shows channels whichever way they run.",
            .example = "--radius 20"},
       .dependencies = {{&sky_view_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(sky_view_stage)); },
       .configure_layout =
           [](const StageContext& stage, Layout& layout) {
             layout.bands.front().name = "sky-view (" + stage.get_string(kind) + ")";
             layout.bands.front().metadata["KIND"] = stage.get_string(kind);
           }},
      {.product =
           {.name = "horizon",
            .title = "Horizon angles",
            .group = "Light",
            .unit = "degree",
            .help =
                "The horizon's elevation, one band for each azimuth; negative where it is below the level.",
            .example = "--azimuths 8"},
       .dependencies = {{&horizon_stage}},
       .configure_layout = configure_horizon_layout,
       .streamed_by = &horizon_stage},
      {.product = {.name = "viewshed",
                   .title = "Viewshed",
                   .group = "Light",
                   .storage = Storage::int32,
                   .unit = "observers",
                   .style = Style::mask,
                   .help = "How many of the observers see the cell.",
                   .example = "--points towers.gpkg --eye-height 30"},
       .dependencies = {{&viewshed_stage}},
       .write = [](StageContext& stage, Output& output) { output.write_band(stage.get(viewshed_stage)); }},
  };
}

}  // namespace thalweg
