#pragma once

#include "io/raster/raster_format.hpp"

namespace thalweg {

/// Returns the encoding with which `format` stores the product exactly. It writes small probe rasters next to
/// `destination.path`, reopens them and compares them with what it wrote.
///
/// Throws an Error that names the property that the format loses: the values, nodata, bands, grid or CRS.
CellEncoding probe_raster_format(const RasterFormat& format, const Destination& destination,
                                 const Georeference& georeference, const Layout& layout);

}  // namespace thalweg
