#include "products/surface.hpp"

#include <array>
#include <format>

#include "algorithms/hillslopes/seam.hpp"
#include "io/raster/aligned_raster.hpp"
#include "pipeline/stage_context.hpp"
#include "products/area_format.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

const Option sea_level{.name = "sea-level",
                       .title = "Sea level",
                       .unit = "m",
                       .advanced = true,
                       .help =
                           "Ground at or below this height that is connected to the edge of the data is sea. "
                           "Set it if the DEM has the sea bed. By default the sea is detected."};
const Option water_bodies_option{
    .name = "water-bodies",
    .title = "Water bodies",
    .kind = OptionKind::region,
    .fallback = "auto",
    .advanced = true,
    .help =
        "auto detects lakes, wide rivers and the sea in the DEM, and none ignores them. Or give polygons, or "
        "a raster that is not 0 on water, in any CRS."};

WaterSettings read_water_settings(StageContext& stage, const GridContext& context) {
  const std::string source = stage.get_string(water_bodies_option);
  WaterSettings settings{.should_detect = source != "none"};
  if (const auto level = stage.get_optional_number(sea_level))
    settings.sea_level = static_cast<float>(*level);
  if (source == "auto" || source == "none") return settings;
  // NOLINTNEXTLINE(cppcoreguidelines-slicing): the view shares ownership of the cells.
  settings.mask = read_region_mask(source, stage.georeference(), context);
  if (std::ranges::none_of(settings.mask, std::identity()))
    stage.log_notice(Message::option(water_bodies_option.name, source) +
                     " covers no cell of the DEM; check its extent and CRS");
  return settings;
}

void report_water(StageContext& stage, const Surface& surface) {
  for (const WaterKind kind : {WaterKind::lake, WaterKind::river, WaterKind::sea}) {
    std::int64_t count = 0;
    double area = 0;
    for (const WaterBody& body : surface.water.bodies) {
      if (body.kind != kind) continue;
      ++count;
      area += body.area;
    }
    stage.set_report_value(std::format("water_bodies/{}_count", get_water_kind_name(kind)), count);
    stage.set_report_value(std::format("water_bodies/{}_area_m2", get_water_kind_name(kind)), area);
  }
  constexpr double min_low_land_share = 0.01;
  const double raster_area =
      static_cast<double>(surface.context.shape().cell_count()) * surface.context.get_central_spacing().area;
  if (surface.low_land_area < min_low_land_share * raster_area) return;
  stage.log_notice(
      std::format("treated {} below 0 m at the edge of the data as land; if it is the sea bed, set ",
                  format_area(surface.low_land_area)) +
      Message::option(sea_level.name, "0"));
}

}  // namespace

const Option holes{.name = "holes",
                   .title = "Nodata holes",
                   .kind = OptionKind::choice,
                   .fallback = "pass",
                   .choices = {"pass", "sink"},
                   .advanced = true,
                   .help = "Whether nodata that the DEM encloses passes flow on or swallows it."};

HoleTreatment get_hole_treatment(const StageContext& stage, HoleTreatment pass_treatment) {
  return stage.get_string(holes) == "sink" ? HoleTreatment::sink : pass_treatment;
}

std::string get_water_kind_name(WaterKind kind) {
  constexpr std::array names{"lake", "river", "sea"};
  return names.at(static_cast<std::size_t>(kind));
}

const Stage<Surface> surface_stage{
    "surface",
    {{&terrain_stage}, {&holes, &sea_level, &water_bodies_option}},
    {.nanoseconds_per_cell = 5, .result_bytes_per_cell = 5, .peak_bytes_per_cell = 11},
    [](StageContext& stage) {
      const Terrain& terrain = stage.get(terrain_stage);
      Surface surface = prepare_surface(terrain, get_hole_treatment(stage, HoleTreatment::bridged),
                                        read_water_settings(stage, terrain.context));
      report_water(stage, surface);
      return add_seam_border(std::move(surface), stage.georeference().column_wrap());
    }};

}  // namespace thalweg
