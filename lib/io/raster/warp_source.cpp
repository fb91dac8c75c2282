#include "io/raster/warp_source.hpp"

#include <algorithm>
#include <limits>

#include "io/raster/band_decoder.hpp"
#include "io/raster/read_plan.hpp"
#include "platform/heap.hpp"

namespace thalweg {
namespace {

class WarpSourceBand final : public GDALRasterBand {
 public:
  WarpSourceBand(GDALRasterBand& source, const std::string& name, const SourceGrid& grid,
                 const Device& device)
      : source_(source),
        device_(device),
        first_column_(grid.first_column),
        decoder_(source, {.magnitude_limit = amount_magnitude_limit}),
        plan_(plan_band_read(source, name, sizeof(float), 1, device)) {
    eDataType = GDT_Float32;
    nBlockXSize = grid.period_column_count > 0 ? grid.period_column_count : source.GetXSize();
    nBlockYSize = 1;
  }

  double GetNoDataValue(int* has_nodata) override {
    if (has_nodata != nullptr) *has_nodata = TRUE;
    return std::numeric_limits<double>::quiet_NaN();
  }

 protected:
  CPLErr IReadBlock(int /*block_x*/, int y, void* buffer) override {
    return read_window({0, y, nRasterXSize, 1}, static_cast<float*>(buffer), nRasterXSize);
  }

  CPLErr IRasterIO(GDALRWFlag access, int x, int y, int column_count, int row_count, void* buffer,
                   int buffer_column_count, int buffer_row_count, GDALDataType type, GSpacing cell_bytes,
                   GSpacing row_bytes, GDALRasterIOExtraArg* extra) override {
    if (access == GF_Read && type == GDT_Float32 && cell_bytes == sizeof(float) && row_bytes > 0 &&
        buffer_column_count == column_count && buffer_row_count == row_count) {
      return read_window({x, y, column_count, row_count}, static_cast<float*>(buffer),
                         row_bytes / cell_bytes);
    }
    return GDALRasterBand::IRasterIO(access, x, y, column_count, row_count, buffer, buffer_column_count,
                                     buffer_row_count, type, cell_bytes, row_bytes, extra);
  }

 private:
  CPLErr read_window(const RasterWindow& window, float* values, std::size_t pitch) {
    const CellRectangle cells{.values = {values, pitch * window.row_count},
                              .pitch = pitch,
                              .column_count = window.column_count,
                              .row_count = window.row_count};
    try {
      if (!read_stored_values(window, values, pitch)) return CE_Failure;
      DecodeStatistics statistics;
      for (int y = 0; y < window.row_count; ++y) statistics += decoder_.decode(cells.get_row(y));
      remove_sentinels(
          cells, statistics.sentinels, [&](double stored) { return decoder_.apply_scale(stored); }, device_);
    } catch (const std::exception& error) {  // The warper is not exception-safe.
      CPLError(CE_Failure, CPLE_AppDefined, "%s", error.what());
      return CE_Failure;
    }
    return CE_None;
  }

  /// Splits `window` at the boundaries of the plan's windows, and where a global raster's columns wrap.
  bool read_stored_values(const RasterWindow& window, float* values, std::size_t pitch) {
    const bool is_single_window =
        plan_.window_column_count >= source_.GetXSize() && plan_.window_row_count >= source_.GetYSize();
    RasterWindow part;
    for (int y = 0; y < window.row_count; y += part.row_count) {
      part.y = window.y + y;
      part.row_count =
          std::min(window.row_count - y, plan_.window_row_count - part.y % plan_.window_row_count);
      for (int x = 0; x < window.column_count; x += part.column_count) {
        part.x = static_cast<int>((std::int64_t{first_column_} + window.x + x) % nRasterXSize);
        part.column_count = std::min({window.column_count - x, nRasterXSize - part.x,
                                      plan_.window_column_count - part.x % plan_.window_column_count});
        if (!read_stored_window(source_, part, values + y * pitch + x, pitch)) return false;
        if (is_single_window) continue;
        release_cached_blocks(source_);
        if (plan_.trims_heap) trim_heap();
      }
    }
    return true;
  }

  GDALRasterBand& source_;
  const Device& device_;
  int first_column_;
  BandDecoder<float> decoder_;
  ReadPlan plan_;
};

class WarpSourceDataset final : public GDALDataset {
 public:
  WarpSourceDataset(GDALRasterBand& source, const std::string& name, const SourceGrid& grid,
                    const Device& device)
      : grid_(grid) {
    nRasterXSize = grid.period_column_count > 0 ? grid.period_column_count : source.GetXSize();
    nRasterYSize = source.GetYSize();
    SetBand(1, std::make_unique<WarpSourceBand>(source, name, grid, device).release());
  }

  [[nodiscard]] const OGRSpatialReference* GetSpatialRef() const override { return grid_.crs; }

#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 12, 0)
  CPLErr GetGeoTransform(GDALGeoTransform& transform) const override {
    transform = GDALGeoTransform(grid_.affine.data());
    return CE_None;
  }
#else
  CPLErr GetGeoTransform(double* transform) override {
    std::ranges::copy(grid_.affine, transform);
    return CE_None;
  }
#endif

 private:
  SourceGrid grid_;
};

}  // namespace

GDALDatasetUniquePtr create_warp_source(GDALRasterBand& band, const std::string& name, const SourceGrid& grid,
                                        const Device& device) {
  return GDALDatasetUniquePtr(std::make_unique<WarpSourceDataset>(band, name, grid, device).release());
}

}  // namespace thalweg
