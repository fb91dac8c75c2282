// Converts between the public API's arrays and GDAL's types.
#pragma once

#include <gdal.h>

#include <string>

#include "thalweg/array.hpp"

class OGRSpatialReference;

namespace thalweg {

/// Returns GDAL's type of the same size. GDAL 3.6 has no signed byte, so int8 gives GDT_Byte.
GDALDataType get_gdal_type(DataType type);

/// Returns uninitialized memory for an array, or throws an Error that names `display_name`.
std::shared_ptr<void> allocate_cells(std::int64_t row_count, std::int64_t column_count, DataType type,
                                     const std::string& display_name);

/// Returns `array` in a form that GDAL's MEM driver reads: with explicit strides, a geotransform for its cell
/// size, and its CRS as WKT. The cells are copied only if they are int8, or if a stride is 0 or too large for
/// GDAL. Throws an Error that names `display_name` if the array is invalid.
InputArray normalize_array(InputArray array, const std::string& display_name);

/// Returns `crs` as WKT2, or an empty string if it is null.
std::string export_wkt(const OGRSpatialReference* crs);

}  // namespace thalweg
