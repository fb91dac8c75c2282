#pragma once

#include <memory>
#include <string>

#include "device/device.hpp"

class GDALRasterBand;

namespace thalweg {

/// How to read a band within the job's memory limit, without decoding a block twice.
struct ReadPlan {
  int thread_count = 1;
  /// A thread holds the blocks of one window of this size in GDAL's cache at a time.
  int window_column_count = 0;
  int window_row_count = 0;
  /// Rows to copy out of the cache at a time. It is below `window_row_count` only for one large block.
  int chunk_row_count = 0;
  /// The dataset keeps large buffers or many sources after a read, until it is closed.
  bool retains_buffers = false;
  /// Freed blocks must leave the resident set after each window, because they are large or memory is scarce.
  bool trims_heap = false;
  std::shared_ptr<void> reservation;  ///< Holds the plan's part of the memory budget.
};

/// Plans reading `band` into values of `value_bytes` each. GDAL decodes a whole strip or tile of a file at
/// once, so this throws an Error if one of those exceeds the memory that `device` has left.
ReadPlan plan_band_read(GDALRasterBand& band, const std::string& name, std::size_t value_bytes,
                        int max_thread_count, const Device& device);

}  // namespace thalweg
