#pragma once

#include <memory>
#include <optional>

#include "io/common/destination.hpp"
#include "io/common/georeference.hpp"
#include "io/raster/cell_encoding.hpp"
#include "io/raster/raster_format.hpp"
#include "io/raster/row_source.hpp"
#include "io/raster/tiff_tile_writer.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

/// Returns a dataset with a product's grid, CRS, metadata and bands, but no cells.
std::shared_ptr<GDALDataset> create_metadata_dataset(const Destination& destination,
                                                     const Georeference& georeference, const Layout& layout);

/// Writes a raster band by band to a file or to memory, compressing on all cores.
class RasterWriter {
 public:
  /// Throws an Error for an unknown format or creation option, or if the format cannot store the product.
  RasterWriter(Destination destination, const Georeference& georeference, Layout layout);
  RasterWriter(const RasterWriter&) = delete;
  RasterWriter& operator=(const RasterWriter&) = delete;
  ~RasterWriter();

  /// Creates the file, or the in-memory dataset, before the first band.
  void create_dataset();

  /// Writes band `band_number`, counted from 1, from `source`, whose values are of `source_type`.
  void write(int band_number, Storage source_type, const RowSource& source, const Progress& progress);

  /// After the last band, completes the file and returns null, or returns the in-memory dataset.
  std::shared_ptr<GDALDataset> finish();

 private:
  [[nodiscard]] std::size_t get_block_column_count() const;
  [[nodiscard]] std::size_t get_block_bytes() const;
  /// Reads `block_row_count` rows of blocks from `source` into `blocks`, where each block is contiguous.
  void gather_blocks(Storage source_type, const RowSource& source, int first_block_row, int block_row_count,
                     std::byte* blocks) const;
  /// Writes the blocks that gather_blocks() read.
  void write_blocks(int band_number, int first_block_row, int block_row_count, std::byte* blocks);

  Destination destination_;
  const Georeference& georeference_;
  Layout layout_;
  std::optional<RasterFormat> format_;  ///< Empty for an in-memory raster.
  CellEncoding encoding_;
  std::shared_ptr<GDALDataset> dataset_;
  std::optional<TiffTileWriter> tile_writer_;  ///< Replaces `dataset_` for a default GeoTIFF.
  int block_width_ = 0;
  int block_height_ = 0;
};

}  // namespace thalweg
