#pragma once

#include <cpl_vsi.h>

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "io/common/destination.hpp"
#include "io/common/georeference.hpp"
#include "thalweg/catalogue.hpp"

class GDALRasterBand;

namespace thalweg {

/// Returns whether a raster's values form lines one cell wide, which sampling would disconnect.
bool has_thin_lines(const Product& product);

/// Builds a large GeoTIFF's internal overviews from its rows as they are written, without reading it back.
/// No value is averaged: an overview cell is the maximum of its cells for lines, accumulations and depths,
/// and otherwise one of its cells. The levels wait in a file beside the raster, so memory does not grow with
/// it.
class RasterPyramid {
 public:
  /// The pyramid is empty, and its members do nothing, for a small raster or another format.
  RasterPyramid(Destination destination, const Georeference& georeference, const Product& product,
                const Layout& layout);
  RasterPyramid(const RasterPyramid&) = delete;
  RasterPyramid& operator=(const RasterPyramid&) = delete;
  ~RasterPyramid();

  /// Adds row `y` of the grid, whose values are of `source_type`. Thread-safe.
  void add_row(int band, int y, const void* row, Storage source_type);

  /// Appends the overviews to the raster, which must be complete and closed.
  void write();

 private:
  struct Level {
    int factor = 1;  ///< Cells of the raster per cell of this level, along each side.
    int column_count = 0;
    int row_count = 0;
    std::uint64_t first_cell = 0;  ///< Its index among one band's cells in the spool.
  };
  /// The maxima of the rows that have arrived for a row of an overview.
  struct PendingRow {
    std::vector<std::byte> cells;
    int source_row_count = 0;
  };
  using RowsByOffset = std::map<std::uint64_t, std::vector<std::byte>>;

  /// Adds `row`, which is row `y` of the level before `level_index`, to that level and the coarser ones.
  template <class T>
  void reduce_row(std::size_t level_index, int band, int y, const T* row);
  [[nodiscard]] std::uint64_t get_spool_offset(const Level& level, int band, int y) const;
  void seek_spool(std::uint64_t offset);
  void spool_rows(const RowsByOffset& rows);
  void copy_level(const Level& level, int band, GDALRasterBand& overview);
  void remove_spool();

  Destination destination_;
  const Georeference& georeference_;
  Storage storage_;
  bool keeps_maxima_;
  bool is_compressed_;
  std::vector<Level> levels_;  ///< The raster itself, and then its overviews.
  std::uint64_t cells_per_band_ = 0;
  std::string spool_path_;
  std::mutex rows_mutex_;
  std::map<std::uint64_t, PendingRow> pending_rows_;  ///< By offset in the spool.
  RowsByOffset finished_rows_;
  std::mutex spool_mutex_;
  VSILFILE* spool_ = nullptr;
};

}  // namespace thalweg
