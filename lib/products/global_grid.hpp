// Support for products on a raster that spans all longitudes. Each function changes nothing on other rasters.
#pragma once

#include "io/vector/features.hpp"
#include "pipeline/stage_context.hpp"

namespace thalweg {

/// Returns `file_terrain` on the unwrapped grid, with data in one copy of each cell.
Terrain unwrap_terrain(StageContext& stage, const Terrain& file_terrain);

/// The inverse of unwrap_terrain().
Terrain fold_terrain(const StageContext& stage, const Terrain& terrain);

/// Reads the points that `option` names, each in the copy of its cell that has data. The caller must depend
/// on drainage_stage.
Points read_drainage_points(StageContext& stage, const Option& option);

}  // namespace thalweg
