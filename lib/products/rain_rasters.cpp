#include "products/rain_rasters.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>

#include "io/raster/aligned_raster.hpp"
#include "platform/strings.hpp"
#include "products/storm_rain.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// Packing into integers leaves negative rates of up to this size, in mm/h. They are 0.
constexpr double max_packing_error = 0.2;
/// Radar composites mark missing coverage with negative values of up to this size.
constexpr double max_coverage_marker = 3;

struct RainUnit {
  bool is_depth = false;
  double factor = 1;  ///< To mm, or else to mm/h.
};

struct RainFrame {
  int band_index = 0;
  int baseline_band_index = 0;  ///< The previous value of a running total, or 0.
  TimePeriod period;
  double factor = 1;  ///< From the band's values to mm/h.
};

std::string get_rain_file_name(const StageContext& stage, const Option& option) {
  return get_display_name(stage.get_string(option));
}

RainUnit read_rain_unit(const StageContext& stage, const Option& option, const RasterSeries& series) {
  const std::string unit = stage.has_option(rain_unit) ? stage.get_string(rain_unit) : series.unit;
  if (unit.empty()) return {};
  if (const auto factor = parse_unit(unit, Quantity::rain)) return {false, *factor};
  if (const auto factor = parse_unit(unit, Quantity::water_depth)) return {true, *factor};
  throw Error(std::format("the unit \"{:.80}\" of {} is neither a rate nor a depth of rain", unit,
                          get_rain_file_name(stage, option)),
              "set " + Message::option(rain_unit.name) + " to a unit such as mm/h, mm or \"kg m-2 s-1\"");
}

/// Returns the period of frame `index`, for a value of the option `rain-period`. An empty `convention` takes
/// the file's periods, or else "after".
TimePeriod get_rain_period(const std::vector<RasterFrame>& frames, std::size_t index,
                           const std::string& convention) {
  const RasterFrame& frame = frames[index];
  if (convention.empty() && frame.period) return *frame.period;
  if (convention == "since-start") return {frames.front().time, frame.time};
  const double previous = index > 0 ? frames[index - 1].time : 2 * frame.time - frames[1].time;
  if (convention == "before") return {previous, frame.time};
  if (convention == "since-midnight") {
    const double midnight = seconds_per_day * (std::ceil(frame.time / seconds_per_day) - 1);
    return {midnight, frame.time};
  }
  return {frame.time, index + 1 < frames.size() ? frames[index + 1].time : 2 * frame.time - previous};
}

/// Returns frames whose periods increase and do not overlap.
std::vector<RainFrame> list_rain_frames(const StageContext& stage, const Option& option,
                                        const RasterSeries& series) {
  const std::string file_name = get_rain_file_name(stage, option);
  const RainUnit unit = read_rain_unit(stage, option, series);
  const std::string convention = stage.get_string(rain_period);
  const auto lacks_period = [](const RasterFrame& frame) { return !frame.period; };
  if (unit.is_depth && convention.empty() && std::ranges::any_of(series.frames, lacks_period)) {
    throw Error(file_name + " holds depths of rain, and does not state the period in which each fell",
                "set " + Message::option(rain_period.name) +
                    " to before (most radar, and ERA5), after, since-start, or since-midnight (ERA5-Land)");
  }
  if (!unit.is_depth && convention.starts_with("since")) {
    throw Error(
        Message::option(rain_period.name, convention) + " needs depths, and " + file_name + " holds rates",
        "set " + Message::option(rain_unit.name, "mm") + " if they are depths");
  }
  std::vector<RainFrame> frames;
  TimePeriod previous{-INFINITY, -INFINITY};
  for (std::size_t i = 0; i < series.frames.size(); ++i) {
    RainFrame frame{.band_index = series.frames[i].band_index,
                    .period = get_rain_period(series.frames, i, convention)};
    const TimePeriod total = frame.period;
    if (unit.is_depth && total.start == previous.start) {
      frame.baseline_band_index = series.frames[i - 1].band_index;
      frame.period.start = previous.end;
    }
    const double seconds = frame.period.end - frame.period.start;
    // The first value of a running total is only a baseline, unless it covers a single interval.
    const bool is_baseline = i == 0 && unit.is_depth && seconds == 0;
    const bool is_partial_day =
        i == 0 && convention == "since-midnight" && seconds > series.frames[1].time - series.frames[0].time;
    if (!is_baseline && !(seconds > 0 && frame.period.start >= previous.end)) {
      throw Error(std::format("the period of band {} of {} is empty or overlaps the one before",
                              frame.band_index, file_name),
                  "correct its time bounds, or set " + Message::option(rain_period.name));
    }
    // Inclusive bounds, such as 14:00:00 to 14:29:59, leave no gap.
    if (!frames.empty() && frame.period.start - previous.end <= 1) frame.period.start = previous.end;
    previous = total;
    if (is_baseline || is_partial_day) continue;
    frame.factor = unit.is_depth ? unit.factor * 3600 / (frame.period.end - frame.period.start) : unit.factor;
    frames.push_back(frame);
  }
  return frames;
}

/// Reads frames as rates in mm/h on the DEM's grid.
class RainFrameReader {
 public:
  RainFrameReader(StageContext& stage, const Option& option, const Terrain& terrain)
      : stage_(&stage),
        subject_(Message::option(option.name) + " " + get_rain_file_name(stage, option)),
        max_rate_(option.maximum.value_or(INFINITY)),
        terrain_(terrain),
        raster_(stage.get_string(option), stage.dem().georeference(), terrain.context) {}

  /// Throws an Error unless one of `frames` has data over the DEM.
  void check_coverage(const std::vector<RainFrame>& frames) const {
    const auto is_valid = [](float value) { return !std::isnan(value); };
    for (const RainFrame& frame : frames) {
      if (std::ranges::any_of(raster_.read_band(frame.band_index).map_for_reading(), is_valid)) return;
    }
    throw Error(subject_ + " has no data over the DEM during the run", "check its extent and CRS");
  }

  [[nodiscard]] Grid<float> read_frame(const RainFrame& frame) const {
    const bool has_baseline = frame.baseline_band_index > 0;
    const Grid<float> baseline = has_baseline ? raster_.read_band(frame.baseline_band_index) : Grid<float>{};
    const Grid<float> pattern = raster_.read_band(frame.band_index);
    const Shape& shape = terrain_.context.shape();
    const auto heights = terrain_.height.map_for_reading();
    const auto baseline_values = baseline.map_for_reading();
    const auto values = pattern.map_for_update();
    const double gap_count = sum_cells(shape, [&](int x, int y) {
      const CellIndex cell = shape.get_index(x, y);
      const double value = values[cell] - (has_baseline ? baseline_values[cell] : 0);
      const double rate = std::isnan(heights[cell]) ? 0 : value * frame.factor;
      values[cell] = rate > 0 ? static_cast<float>(rate) : 0;
      if (rate < -max_packing_error && has_baseline) {
        throw Error(subject_ + std::format(" falls in band {}, so it is no running total", frame.band_index),
                    "check " + Message::option(rain_period.name));
      }
      if (rate > max_rate_ || (rate < 0 && value < -max_coverage_marker)) {
        throw Error(subject_ + std::format(" has a rate of {:.4g} mm/h in band {}, outside 0 to {}", rate,
                                           frame.band_index, format_number(max_rate_)),
                    "check its unit and its nodata value");
      }
      return rate >= -max_packing_error ? 0 : 1;
    });
    if (gap_count > 0) stage_->log_notice(subject_ + " has gaps over the DEM, where no rain falls");
    return pattern;
  }

 private:
  StageContext* stage_;
  Message subject_;
  double max_rate_;
  Terrain terrain_;
  AlignedRaster raster_;
};

}  // namespace

const Option rain_period{
    .name = "rain-period",
    .title = "Period of each frame of rain",
    .kind = OptionKind::choice,
    .choices = {"after", "before", "since-start", "since-midnight"},
    .advanced = true,
    .help =
        "For rain as a raster through time: whether a frame stands for the interval after or before its "
        "time, "
        "or is a running total. By default the file's time bounds say so, and a rate holds after its time."};

const Option rain_unit{.name = "rain-unit",
                       .title = "Unit of the frames of rain",
                       .kind = OptionKind::text,
                       .advanced = true,
                       .help =
                           "For rain as a raster through time, in place of the file's own: a rate such as "
                           "mm/h, or a depth such as mm."};

double find_rain_start(const StageContext& stage, const Option& option, const RasterSeries& series) {
  return list_rain_frames(stage, option, series).front().period.start;
}

RainInputs stream_rain_frames(StageContext& stage, const Option& option, const RasterSeries& series,
                              const Timeline& timeline, const Terrain& terrain) {
  const std::string file_name = get_rain_file_name(stage, option);
  const double duration = stage.get_number(duration_option);
  auto frames = list_rain_frames(stage, option, series);
  const double offset = timeline.get_start_time(series.origin);
  // Rounding keeps the error of a large date from adding a vanishing step to the run.
  const auto to_run_time = [&](double time) { return std::round((time - offset) * 1000) / 1000; };
  for (RainFrame& frame : frames)
    frame.period = {to_run_time(frame.period.start), to_run_time(frame.period.end)};
  const TimePeriod extent{frames.front().period.start, frames.back().period.end};
  std::erase_if(frames, [&](const RainFrame& frame) {
    return frame.period.end <= 0 || frame.period.start >= duration;
  });
  if (frames.empty()) {
    throw Error(std::format("{} covers {} s to {} s after the start, and has no frame during the run",
                            file_name, format_number(extent.start), format_number(extent.end)),
                "check its times, " + Message::option(start_option.name) + " and " +
                    Message::option(duration_option.name));
  }
  if (series.unit.empty() && !stage.has_option(rain_unit)) {
    stage.log_notice(file_name + " states no unit, so it is taken as mm/h; " +
                     Message::option(rain_unit.name) + " sets another");
  }

  RainInputs inputs;
  std::vector<double> times;
  std::vector<double> rates;
  for (const RainFrame& frame : frames) {
    if (!times.empty()) inputs.pattern_times.push_back(frame.period.start);
    if (!times.empty() && times.back() < frame.period.start)
      stage.log_notice(file_name + " has gaps between its frames, in which no rain falls");
    times.append_range(std::array{frame.period.start, frame.period.end});
    rates.append_range(std::array{millimetre_per_hour, 0.0});
  }
  inputs.rate = {std::move(times), std::move(rates), TimeSeries::Interpolation::hold};
  const auto reader = std::make_shared<RainFrameReader>(stage, option, terrain);
  reader->check_coverage(frames);
  inputs.pattern = reader->read_frame(frames.front());
  inputs.read_pattern = [reader, frames](std::size_t index) { return reader->read_frame(frames[index + 1]); };
  return inputs;
}

}  // namespace thalweg
