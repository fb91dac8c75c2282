#pragma once

#include <gdal_priv.h>

#include <string>

#include "io/common/georeference.hpp"

namespace thalweg {

/// The position of a raster that is to be warped.
struct SourceGrid {
  Georeference::Affine affine{};
  const OGRSpatialReference* crs = nullptr;
  /// For a raster that circles the globe, its columns in 360 degrees; otherwise 0.
  int period_column_count = 0;
  /// For such a raster, the file's column that is presented first, where `affine` starts.
  int first_column = 0;
};

/// Presents `band` to GDAL's warper as one Float32 band of decoded values, with NaN for nodata. It has no
/// overviews, which the warper would otherwise read in place of the cells, and no sentinels, which it would
/// blend into their neighbours. `band` and `device` must outlive the result.
GDALDatasetUniquePtr create_warp_source(GDALRasterBand& band, const std::string& name, const SourceGrid& grid,
                                        const Device& device);

}  // namespace thalweg
