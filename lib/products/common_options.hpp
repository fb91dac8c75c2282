#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/raster/dem.hpp"
#include "pipeline/option_values.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

extern const Option device_option;
extern const Option memory_option;
extern const Option scratch_option;
extern const Option tile_rows_option;
extern const Option scheduler_option;
extern const Option creation_option;
extern const Option overwrite_option;
extern const Option qml_option;

/// Reads the DEM, according to get_dem_options().
extern const Stage<Terrain> file_terrain_stage;
/// The terrain on StageContext::georeference(), where flow can cross the side of a global raster. On other
/// rasters it shares the grid of file_terrain_stage.
extern const Stage<Terrain> terrain_stage;
/// The DEM's exact values in its own unit. It shares the terrain's grid for float32 or short integers in
/// metres. On an unwrapped grid, both copies of each cell have data.
extern const Stage<StoredHeights> stored_heights_stage;

/// Returns the grid of a product with these `dependencies`.
const Georeference& get_product_grid(const Dem& dem, const Dependencies& dependencies);

/// Returns the options that control how the DEM is read.
const std::vector<const Option*>& get_dem_options();
DemOverrides get_dem_overrides(const Settings& settings);

/// Throws an Error if one of `options` names a raster with several bands. Call it from configure_layout, so
/// that the job fails before any stage runs.
void check_single_band_rasters(const StageContext& stage, const std::vector<const Option*>& options);

/// Returns a product's or an option's name in lower case, with hyphens between words and none in front.
std::string normalize_name(std::string_view raw_name);

/// Parses a size such as 2G or 512 MB, in powers of 1024.
std::optional<double> parse_bytes(std::string_view text);

}  // namespace thalweg
