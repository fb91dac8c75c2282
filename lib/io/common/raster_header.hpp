#pragma once

// Queries on the header of a DEM or of an option's raster.

#include <ogr_spatialref.h>

#include <optional>
#include <string>
#include <vector>

class GDALDataset;
class GDALRasterBand;

namespace thalweg {

/// Returns the 1-based index of the alpha band, or 0. The only band of a dataset is never an alpha band.
int find_alpha_band(GDALDataset& dataset);

/// Returns the 1-based indices of all bands except the alpha band, which is a mask.
/// Throws an Error if there is none, as in a container of subdatasets.
std::vector<int> list_data_bands(GDALDataset& dataset, const std::string& name);

/// Returns the GDAL names of the subdatasets, such as netCDF variables or TIFF pages, if `name` does not
/// already select one of several.
std::vector<std::string> list_subdatasets(GDALDataset& dataset, const std::string& name);

/// Returns the index of the only data band. Throws an Error if there are several bands or subdatasets.
int get_single_band(GDALDataset& dataset, const std::string& name);

/// Returns the unit in a metadata item such as CF's `units`, which a converted file may have alone, or "".
std::string read_unit_attribute(GDALRasterBand& band);

/// Returns the CRS that GDAL reports, or else that of a `.prj` sidecar, which many drivers ignore silently
/// when they cannot parse it. Throws an Error if the sidecar is needed and invalid.
std::optional<OGRSpatialReference> read_raster_crs(GDALDataset& dataset, const std::string& name);

}  // namespace thalweg
