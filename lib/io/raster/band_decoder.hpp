#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/raster/sentinels.hpp"

class GDALRasterBand;

namespace thalweg {

/// Stored values of at least this magnitude are nodata: in a DEM of any unit, and in weights or rates.
constexpr float height_magnitude_limit = 1e9F;
constexpr float amount_magnitude_limit = 1e30F;

/// Returns whether float represents every value that the band's type, scale and offset allow.
bool is_exact_in_float(GDALRasterBand& band);

/// A rectangle of a file's columns and rows.
struct RasterWindow {
  int x = 0;
  int y = 0;
  int column_count = 0;
  int row_count = 0;
};

/// Reads stored values, with NaN where a mask band or an alpha band hides them. Rows of `values` are `pitch`
/// elements apart. T is float or double. Returns false if GDAL fails.
template <class T>
bool read_stored_window(GDALRasterBand& band, const RasterWindow& window, T* values, std::size_t pitch);

/// Frees the blocks that read_stored_window() left in GDAL's cache.
void release_cached_blocks(GDALRasterBand& band);

struct DecodeOptions {
  std::optional<double> extra_nodata;  ///< In addition to the band's own nodata value.
  float magnitude_limit = height_magnitude_limit;
  /// Reports known sentinels, and sets a double that rounds to one to exactly that value.
  bool detect_sentinels = true;
};

struct DecodeStatistics {
  std::int64_t out_of_range_count = 0;  ///< Cells past the magnitude limit that were not declared nodata.
  SentinelSet sentinels = 0;            ///< These remain in the values, for remove_sentinels().

  DecodeStatistics& operator+=(const DecodeStatistics& other) {
    out_of_range_count += other.out_of_range_count;
    sentinels |= other.sentinels;
    return *this;
  }
};

/// Applies a band's nodata value, scale and offset. T is float or double.
template <class T>
class BandDecoder {
 public:
  BandDecoder(GDALRasterBand& band, const DecodeOptions& options);

  /// Converts stored values in place. Nodata and values past the magnitude limit become NaN.
  DecodeStatistics decode(std::span<T> values) const;
  [[nodiscard]] T apply_scale(double stored_value) const {
    return static_cast<T>(static_cast<T>(stored_value) * scale_ + offset_);
  }

 private:
  DecodeOptions options_;
  double scale_;
  double offset_;
  T declared_nodata_;
  T extra_nodata_;
  bool is_nodata_out_of_range_;
};

}  // namespace thalweg
