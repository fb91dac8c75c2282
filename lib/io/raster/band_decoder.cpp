#include "io/raster/band_decoder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"

namespace thalweg {
namespace {

/// Rounds `nodata` to the band's type, because a Float32 band's tag often has more or fewer digits.
template <class T>
T round_nodata(std::optional<double> nodata, GDALDataType type) {
  if (!nodata || std::abs(*nodata) >= amount_magnitude_limit) return std::numeric_limits<T>::quiet_NaN();
  return type == GDT_Float32 ? static_cast<float>(*nodata) : static_cast<T>(*nodata);
}

/// Returns the bands that are 0 where `band` has no data.
std::vector<GDALRasterBand*> list_mask_bands(GDALRasterBand& band) {
  std::vector<GDALRasterBand*> masks;
  const int flags = band.GetMaskFlags();
  if (flags != GMF_ALL_VALID && flags != GMF_NODATA) masks.push_back(band.GetMaskBand());
  // GDAL ignores an alpha band of floats, which gdalwarp -dstalpha gives a DEM, or one beside a nodata value.
  const int alpha_index = find_alpha_band(*band.GetDataset());
  if (alpha_index != 0 && alpha_index != band.GetBand() && (flags & GMF_ALPHA) == 0) {
    masks.push_back(band.GetDataset()->GetRasterBand(alpha_index));
  }
  return masks;
}

}  // namespace

bool is_exact_in_float(GDALRasterBand& band) {
  return GDALDataTypeIsConversionLossy(band.GetRasterDataType(), GDT_Float32) == 0 && band.GetScale() == 1 &&
         band.GetOffset() == 0;
}

template <class T>
bool read_stored_window(GDALRasterBand& band, const RasterWindow& window, T* values, std::size_t pitch) {
  // The buffer has the window's size, so GDAL never substitutes an overview.
  const auto read_band = [&](GDALRasterBand& source, void* buffer, GDALDataType type, std::size_t row_bytes) {
    return source.RasterIO(GF_Read, window.x, window.y, window.column_count, window.row_count, buffer,
                           window.column_count, window.row_count, type, 0,
                           static_cast<GSpacing>(row_bytes)) == CE_None;
  };
  if (!read_band(band, values, std::is_same_v<T, float> ? GDT_Float32 : GDT_Float64, pitch * sizeof(T))) {
    return false;
  }
  const std::size_t column_count = window.column_count;
  for (GDALRasterBand* mask : list_mask_bands(band)) {
    std::vector<std::uint8_t> validity(column_count * window.row_count);
    if (!read_band(*mask, validity.data(), GDT_Byte, column_count)) return false;
    for (int y = 0; y < window.row_count; ++y) {
      for (std::size_t x = 0; x < column_count; ++x) {
        if (validity[y * column_count + x] == 0) values[y * pitch + x] = std::numeric_limits<T>::quiet_NaN();
      }
    }
  }
  return true;
}

void release_cached_blocks(GDALRasterBand& band) {
  // Reading one band of a pixel-interleaved file caches the others too.
  for (GDALRasterBand* sibling : band.GetDataset()->GetBands()) sibling->FlushCache(false);
  for (GDALRasterBand* mask : list_mask_bands(band)) mask->FlushCache(false);
}

template <class T>
BandDecoder<T>::BandDecoder(GDALRasterBand& band, const DecodeOptions& options)
    : options_(options), scale_(band.GetScale()), offset_(band.GetOffset()) {
  int has_nodata = 0;
  const double nodata = band.GetNoDataValue(&has_nodata);
  is_nodata_out_of_range_ = has_nodata != 0 && std::abs(nodata) >= options.magnitude_limit;
  declared_nodata_ =
      round_nodata<T>(has_nodata != 0 ? std::optional(nodata) : std::nullopt, band.GetRasterDataType());
  extra_nodata_ = round_nodata<T>(options.extra_nodata, band.GetRasterDataType());
}

template <class T>
DecodeStatistics BandDecoder<T>::decode(std::span<T> values) const {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T max_sentinel = known_sentinels.front();
  const T limit = options_.magnitude_limit;
  int candidate_count = 0;
  for (T& value : values) {  // This loop has no branches, so that it vectorises.
    value = value == declared_nodata_ ? nan : value;
    value = value == extra_nodata_ ? nan : value;
    candidate_count += static_cast<int>(value <= max_sentinel) + static_cast<int>(value >= limit);
  }
  DecodeStatistics statistics;
  for (T& value : candidate_count > 0 ? values : std::span<T>()) {
    if (std::abs(value) >= limit) {
      if (!is_nodata_out_of_range_) ++statistics.out_of_range_count;
      value = nan;
    } else if (options_.detect_sentinels && static_cast<float>(value) <= max_sentinel) {
      const auto* const sentinel = std::ranges::find(known_sentinels, static_cast<float>(value));
      if (sentinel == known_sentinels.end()) continue;
      statistics.sentinels |= 1U << (sentinel - known_sentinels.begin());
      value = *sentinel;
    }
  }
  if (scale_ != 1 || offset_ != 0) {
    for (T& value : values) value = apply_scale(value);
  }
  return statistics;
}

template bool read_stored_window(GDALRasterBand&, const RasterWindow&, float*, std::size_t);
template bool read_stored_window(GDALRasterBand&, const RasterWindow&, double*, std::size_t);
template class BandDecoder<float>;
template class BandDecoder<double>;

}  // namespace thalweg
