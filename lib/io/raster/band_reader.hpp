#pragma once

#include <functional>
#include <span>
#include <string>

#include "device/device.hpp"
#include "io/raster/band_decoder.hpp"

class GDALDataset;

namespace thalweg {

class GdalErrors;

/// Throws an Error if a raw file is shorter than its header states, because GDAL would read zeros there.
void check_raw_file_size(GDALDataset& dataset, const std::string& name);

/// Throws the Error for a failed read of `name`, unless `succeeded` and `errors` recorded none.
void check_raster_read(const GdalErrors& errors, bool succeeded, const std::string& name);

/// Reads a band on all cores, a window at a time, so that GDAL's cache never holds a second copy of it.
struct BandReader {
  /// Receives consecutive cells of the file's row `file_row`, from `first_column`.
  template <class T>
  using RowCallback = std::function<void(int first_column, int file_row, std::span<const T> values)>;

  GDALRasterBand& band;
  std::string name;      ///< Opens the dataset again on other threads.
  const Device& device;  ///< Provides the memory budget.
  DecodeOptions options;

  /// Passes every cell to `callback` once, decoded by BandDecoder<T>. Several threads call it at once, but
  /// each row is passed by one thread, from left to right. T is float or double.
  template <class T>
  DecodeStatistics read(const RowCallback<T>& callback, const Progress& progress) const;
};

}  // namespace thalweg
