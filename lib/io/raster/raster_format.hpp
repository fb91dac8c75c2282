#pragma once

#include <cpl_string.h>
#include <gdal_priv.h>

#include <string>

#include "io/common/destination.hpp"
#include "io/common/georeference.hpp"
#include "io/raster/cell_encoding.hpp"

namespace thalweg {

/// Sets the geotransform, CRS and metadata of `dataset`, and the name, unit and `nodata` of each band.
void set_raster_metadata(GDALDataset& dataset, const Destination& destination,
                         const Georeference& georeference, const Layout& layout, double nodata);

/// The GDAL driver and creation options of one raster output file.
///
/// A band-interleaved GeoTIFF is written directly. Any other output is copied from an intermediate GeoTIFF,
/// because most drivers cannot take a raster band by band.
class RasterFormat {
 public:
  /// Throws an Error if no driver has the extension of `destination.path`, or if a creation option is
  /// invalid.
  RasterFormat(const Destination& destination, const Shape& shape, const Layout& layout);

  [[nodiscard]] std::string get_driver_name() const { return driver_->GetDescription(); }
  [[nodiscard]] bool is_copied() const { return is_copied_; }
  /// Whether this is a GeoTIFF without creation options, whose tiles TiffTileWriter can write.
  [[nodiscard]] bool is_default_tiff() const { return is_default_tiff_; }

  /// Compresses on the calling thread, where GdalErrors captures the messages.
  void disable_worker_threads();

  /// Returns the path of the intermediate GeoTIFF for the output at `path`.
  static std::string get_intermediate_path(const std::string& path);

  /// Creates the GeoTIFF that receives the cells: the output at `path`, or its intermediate if is_copied().
  /// Returns null on failure.
  [[nodiscard]] GDALDatasetUniquePtr create_tiff(const std::string& path, int column_count, int row_count,
                                                 int band_count, Storage storage) const;

  /// Calls set_raster_metadata() on the result of create_tiff(), and adds what this format requires.
  void set_metadata(GDALDataset& tiff, const Destination& destination, const Georeference& georeference,
                    const Layout& layout, double nodata) const;

  /// If is_copied(), copies the closed intermediate GeoTIFF to `path` and deletes it. Returns false on
  /// failure.
  [[nodiscard]] bool finish_file(const std::string& path) const;

 private:
  void set_default_option(const char* key, const std::string& value);
  void set_tiff_defaults(const Layout& layout);

  GDALDriver* driver_;
  CPLStringList options_;
  bool is_copied_ = true;
  bool is_default_tiff_ = false;
};

}  // namespace thalweg
