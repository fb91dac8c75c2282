// The options and stages that every product shares.
#include "products/common_options.hpp"

#include <algorithm>
#include <cmath>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "io/raster/aligned_raster.hpp"
#include "pipeline/stage_context.hpp"
#include "platform/strings.hpp"
#include "products/global_grid.hpp"
#include "products/storm_drainage.hpp"

namespace thalweg {
namespace {

const Option mask_option{
    .name = "mask",
    .title = "Area to keep",
    .kind = OptionKind::region,
    .advanced = true,
    .help = "Polygons, or a raster that is not 0 inside, in any CRS. Cells outside are nodata."};
const Option band_option{.name = "band",
                         .title = "Band of the DEM",
                         .kind = OptionKind::integer,
                         .fallback = "1",
                         .minimum = 1,
                         .maximum = 65535,
                         .advanced = true,
                         .help = "The band that holds the heights."};
const Option nodata_option{
    .name = "nodata",
    .title = "Further nodata value",
    .advanced = true,
    .help = "A stored value that marks missing cells, besides any that the file declares."};
const Option z_unit_option{
    .name = "z-unit",
    .title = "Unit of the heights",
    .kind = OptionKind::choice,
    .choices = list_height_unit_names(),
    .advanced = true,
    .help =
        "Without it, heights are in the vertical CRS's unit, else the band's, else feet on a map in feet, "
        "else metres."};
const Option crs_option{
    .name = "crs",
    .title = "CRS of the DEM",
    .kind = OptionKind::text,
    .advanced = true,
    .help = "Replaces a missing or wrong CRS: a code such as EPSG:4326, WKT, or \"local\" for plain metres."};

}  // namespace

const Option device_option{.name = "device",
                           .title = "Device",
                           .kind = OptionKind::text,
                           .fallback = "auto",
                           .advanced = true,
                           .help =
                               "auto, cpu, gpu, or an index from \"thalweg devices\". auto takes the fastest "
                               "for the job's size, and "
                               "the next if that one fails."};
const Option memory_option{.name = "memory",
                           .title = "Memory limit",
                           .kind = OptionKind::text,
                           .advanced = true,
                           .help =
                               "A size such as 2G. A job that needs more works in tiles, through a scratch "
                               "folder. By default, what the machine or container has free."};
const Option scratch_option{
    .name = "scratch",
    .title = "Scratch folder",
    .kind = OptionKind::text,
    .advanced = true,
    .help =
        "Where a job in tiles keeps its grids, up to about 50 bytes a cell. By default, beside the output."};
const Option tile_rows_option{.name = "tile-rows",
                              .title = "Rows in a tile",
                              .kind = OptionKind::integer,
                              .minimum = 1,
                              .maximum = 1 << 28,
                              .advanced = true,
                              .help =
                                  "Works in tiles of at most this many whole rows, rounded up to 128, even "
                                  "if the job fits in memory. It changes no result."};
const Option scheduler_option{.name = "scheduler",
                              .title = "Dask scheduler",
                              .kind = OptionKind::text,
                              .advanced = true,
                              .help =
                                  "The address of a Dask cluster to hand the tiles to, such as "
                                  "tcp://head:8786. Its workers must see the scratch folder."};
const Option creation_option{
    .name = "co",
    .title = "Creation options",
    .kind = OptionKind::texts,
    .advanced = true,
    .help = "KEY=VALUE for GDAL's writer, such as COMPRESS=LZW. In a map, for the rasters."};
const Option overwrite_option{
    .name = "overwrite",
    .title = "Replace existing files",
    .kind = OptionKind::flag,
    .advanced = true,
    .help = "Replace existing outputs; in a GeoPackage, only Thalweg's layers. An input is never replaced."};
const Option qml_option{.name = "qml",
                        .title = "Write a QGIS style",
                        .kind = OptionKind::flag,
                        .advanced = true,
                        .help = "Also write a style that QGIS loads with the output. A map always has them."};

const std::vector<const Option*>& job_options() {
  static const std::vector options{&device_option,    &memory_option,   &scratch_option,   &tile_rows_option,
                                   &scheduler_option, &creation_option, &overwrite_option, &qml_option};
  return options;
}

const std::vector<const Option*>& get_dem_options() {
  static const std::vector options{&mask_option, &band_option, &nodata_option, &z_unit_option, &crs_option};
  return options;
}

DemOverrides get_dem_overrides(const Settings& settings) {
  std::optional<int> band;
  if (settings.values().contains(band_option.name)) {
    band = static_cast<int>(parse_number(get_option_value(settings, band_option)).value());
  }
  // A nodata value of "nan" is not a finite number, so it adds no value: NaN is always nodata.
  return {.band = band,
          .nodata = parse_number(get_option_value(settings, nodata_option)),
          .z_unit = get_option_value(settings, z_unit_option),
          .crs = get_option_value(settings, crs_option),
          .mask = get_option_value(settings, mask_option)};
}

const Stage<Terrain> file_terrain_stage{
    "reading",
    {{}, get_dem_options()},
    {.nanoseconds_per_cell = 10, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 4},
    [](StageContext& stage) {
      return stage.dem().read_terrain(stage.device(), stage.tiling(), stage.progress(),
                                      [&](const Message& message) { stage.log_notice(message); });
    }};

const Stage<Terrain> terrain_stage{
    "unwrapping",
    {{&file_terrain_stage}},
    {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 4},
    [](StageContext& stage) { return unwrap_terrain(stage, stage.get(file_terrain_stage)); }};

const Stage<StoredHeights> stored_heights_stage{
    "reading exact heights",
    {{&terrain_stage}},
    {.nanoseconds_per_cell = 1, .result_bytes_per_cell = 4, .peak_bytes_per_cell = 8},
    [](StageContext& stage) {
      const Terrain& terrain = stage.get(terrain_stage);
      StoredHeights stored = stage.dem().read_stored_heights(fold_terrain(stage, terrain), stage.progress());
      const ColumnWrap& wrap = stage.georeference().column_wrap();
      if (!wrap) return stored;
      if (stored.double_heights.empty())
        return StoredHeights{.float_heights =
                                 wrap.repeat_grid<float>(stored.float_heights, terrain.context, NAN)};
      return StoredHeights{.double_heights =
                               wrap.repeat_grid<double>(stored.double_heights, terrain.context, NAN)};
    }};

const Georeference& get_product_grid(const Dem& dem, const Dependencies& dependencies) {
  const Georeference& unwrapped = dem.georeference().get_unwrapped_grid();
  const auto is_unwrapped = [&](const StageBase* stage) {
    if (stage == &storm_drainage_stage) return false;
    return stage == &terrain_stage || get_product_grid(dem, stage->dependencies).column_wrap();
  };
  return unwrapped.column_wrap() && std::ranges::any_of(dependencies.stages, is_unwrapped)
             ? unwrapped
             : dem.georeference();
}

void check_single_band_rasters(const StageContext& stage, const std::vector<const Option*>& options) {
  const GdalErrors quiet;
  for (const Option* option : options) {
    if (!stage.has_option(*option)) continue;
    const std::string name = stage.get_string(*option);
    if (is_input_name(*option, name) && is_raster(name))
      get_single_band(*open_dataset(name, GDAL_OF_RASTER), name);
  }
}

std::string normalize_name(std::string_view raw_name) {
  std::string name = to_lower_case(trim(raw_name));
  std::ranges::replace_if(
      name, [](char character) { return character == '_' || character == ' '; }, '-');
  return name.erase(0, name.find_first_not_of('-'));
}

std::optional<double> parse_bytes(std::string_view text) {
  const std::string size = to_lower_case(text);
  const auto prefix_index = size.find_first_of("kmgt");
  if (prefix_index == std::string::npos) return {};
  const auto number = parse_number(trim(size.substr(0, prefix_index)));
  const std::string suffix = size.substr(prefix_index + 1);
  if (!number || *number <= 0 || !(suffix.empty() || suffix == "b" || suffix == "ib")) return {};
  return *number * std::pow(1024, std::string_view(" kmgt").find(size[prefix_index]));
}

}  // namespace thalweg
