#pragma once

#include "thalweg/catalogue.hpp"

class GDALDataset;

namespace thalweg {

/// If the bands are time frames, sets their metadata so that GDAL's netCDF driver copies them as one variable
/// with a CF time axis, which QGIS animates as a mesh layer.
void set_time_axis_metadata(GDALDataset& dataset, const Layout& layout);

}  // namespace thalweg
