#pragma once

#include "algorithms/hillslopes/watersheds.hpp"
#include "io/table/table.hpp"
#include "pipeline/stage.hpp"

namespace thalweg {

extern const Option zonal_option;

/// Throws an Error unless each raster of `zonal_option` opens and has one band. It reads no cells.
void check_zonal_rasters(const StageContext& stage);

/// The statistics of each raster of `zonal_option`, with a row for each pour point.
Table compute_zonal_table(StageContext& stage, const GridContext& context, const Watersheds& watersheds,
                          const Progress& progress);

}  // namespace thalweg
