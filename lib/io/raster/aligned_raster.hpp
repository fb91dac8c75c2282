#pragma once

#include <memory>
#include <string>

#include "io/common/georeference.hpp"

class GDALDataset;

namespace thalweg {

/// Returns whether GDAL opens `name` as a raster or a container of rasters, and not as a table or features.
bool is_raster(const std::string& name);

/// Reads a single-band raster onto the DEM's grid, with scale and offset applied, and NaN in the padding and
/// for nodata. Finer cells are averaged and coarser ones interpolated, as suits a rate or a coefficient.
/// With `is_categorical`, each cell takes the nearest value instead.
/// Throws an Error if the raster has several bands, or no data over the DEM.
Grid<float> read_aligned_raster(const std::string& name, const Georeference& georeference,
                                const GridContext& context, bool is_categorical = false);

/// An open raster whose bands are read one at a time, as by read_aligned_raster(). A band may lack data.
class AlignedRaster {
 public:
  /// `georeference` must outlive this, and must be the file's grid.
  AlignedRaster(std::string name, const Georeference& georeference, GridContext context);

  [[nodiscard]] Grid<float> read_band(int band_index) const;

 private:
  std::string name_;
  const Georeference* georeference_;
  GridContext context_;
  std::shared_ptr<GDALDataset> dataset_;
};

/// Returns whether the single band of `name` has an integer type, without a scale or an offset.
bool is_integer_raster(const std::string& name);

/// Returns flags, indexed like a grid, that are nonzero inside polygons or where a raster has nonzero data.
SpillableVector<std::uint8_t> read_region_mask(const std::string& name, const Georeference& georeference,
                                               const GridContext& context);

}  // namespace thalweg
