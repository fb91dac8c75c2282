#pragma once

// Rasters whose bands are frames in time.

#include <optional>
#include <string>
#include <vector>

#include "io/table/time_columns.hpp"

namespace thalweg {

/// An interval in seconds.
struct TimePeriod {
  double start = 0;
  double end = 0;
};

struct RasterFrame {
  int band_index = 0;
  double time = 0;
  std::optional<TimePeriod> period;  ///< What the frame stands for, if the file states that.
};

struct RasterSeries {
  TimeOrigin origin = TimeOrigin::epoch;
  std::vector<RasterFrame> frames;  ///< By increasing time.
  std::string unit;                 ///< Empty if the file states none.
};

/// Returns whether `name` is a raster of several bands. Throws an Error for a container of several variables.
bool has_several_bands(const std::string& name);

/// Reads the times of the bands from a CF time axis, from TIME_BEGIN, TIME_SECONDS or GRIB's metadata, or
/// from the bands' names. Throws an Error if a band has no time, or if two have the same time or different
/// units.
RasterSeries read_raster_series(const std::string& name);

}  // namespace thalweg
