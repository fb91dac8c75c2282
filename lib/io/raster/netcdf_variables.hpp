#pragma once

// What GDAL's raster interface does not expose about a netCDF file.

#include <gdal_priv.h>

#include <memory>
#include <string>

namespace thalweg {

bool is_netcdf(GDALDataset& dataset);

/// Returns null unless `dataset` is part of a netCDF file that has a variable of this name.
std::shared_ptr<GDALMDArray> open_netcdf_variable(GDALDataset& dataset, const std::string& variable_name);

/// The coordinate that changes along a band's rows.
enum class RowCoordinate { unknown, longitude, latitude };

/// Returns `unknown` unless `band` is a netCDF variable on axes of longitude and latitude.
RowCoordinate find_row_coordinate(GDALRasterBand& band);

}  // namespace thalweg
