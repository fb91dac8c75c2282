#include "products/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "io/raster/aligned_raster.hpp"
#include "io/vector/product_layers.hpp"
#include "platform/strings.hpp"
#include "products/rain_rasters.hpp"
#include "products/storm_rain.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// 2000-01-01 in seconds since 1970, for simulations whose inputs have no date.
constexpr double default_start_seconds = 946'684'800;
constexpr std::int64_t max_frame_count = 10'000;
constexpr std::int64_t max_reading_count = 10'000'000;

double get_frame_interval(const StageContext& stage) {
  return stage.get_optional_number(frame_interval_option).value_or(stage.get_number(duration_option) / 30);
}

/// Removes the binary rounding error of a multiple of an interval such as 0.1.
double round_to_15_digits(double seconds) { return parse_number(format_number(seconds)).value_or(seconds); }

}  // namespace

const Option duration_option{.name = "duration",
                             .title = "Duration",
                             .unit = "s",
                             .minimum = 0,
                             .maximum = 1e9,
                             .above_minimum = true,
                             .required = true,
                             .help = "How long to simulate."};

const Option start_option{.name = "start",
                          .title = "Date and time of the start",
                          .kind = OptionKind::text,
                          .advanced = true,
                          .help =
                              "Such as 2024-06-01T14:30, in UTC. It dates frames and gauge readings. By "
                              "default it is the first date in a time series, or 2000-01-01."};

const Option frame_interval_option{.name = "frame-interval",
                                   .title = "Time between frames",
                                   .unit = "s",
                                   .minimum = 0.001,
                                   .help = "By default a thirtieth of the duration."};

const Option manning{.name = "manning",
                     .title = "Manning's n",
                     .kind = OptionKind::number_or_file,
                     .unit = "s/m^(1/3)",
                     .fallback = "0.03",
                     .minimum = 0.001,
                     .maximum = 10,
                     .help = "Roughness, as a number or a raster: about 0.015 for paving and 0.1 for woods."};

const Option gauges_option{.name = "gauges",
                           .title = "Gauges",
                           .kind = OptionKind::points,
                           .required = true,
                           .help = "Where to record the water through time."};

const Option gauge_interval_option{.name = "gauge-interval",
                                   .title = "Time between readings",
                                   .unit = "s",
                                   .minimum = 0.001,
                                   .help = "By default a three-hundredth of the duration."};

Timeline::Timeline(const StageContext& stage, const std::vector<const Option*>& inputs) {
  for (const Option* option : inputs) {
    const std::string name = stage.get_string(*option);
    if (name.empty() || stage.get_optional_number(*option)) continue;
    if (!is_raster(name)) {
      tables_.emplace_back(option, name);
    } else if (option == &rain && has_several_bands(name)) {
      rain_frames_ = read_raster_series(name);
    }
  }
  if (stage.has_option(start_option)) {
    const auto start = parse_date_time(stage.get_string(start_option));
    if (!start) {
      throw Error(Message::option(start_option.name) +
                  std::format(" must be a date and time such as 2024-06-01T14:30, not \"{}\"",
                              stage.get_string(start_option)));
    }
    start_seconds_ = start->seconds;
    return;
  }
  const auto find_earliest_time = [&](TimeOrigin origin) {
    std::optional<double> earliest;
    if (rain_frames_ && rain_frames_->origin == origin)
      earliest = find_rain_start(stage, rain, *rain_frames_);
    for (const auto& [option, table] : tables_) {
      if (table.get_origin() == origin)
        earliest = std::min(earliest.value_or(INFINITY), table.get_times().front());
    }
    return earliest;
  };
  start_seconds_ =
      find_earliest_time(TimeOrigin::epoch)
          .value_or(default_start_seconds + find_earliest_time(TimeOrigin::midnight).value_or(0));
}

const TimeTable* Timeline::find_table(const Option& option) const {
  const auto entry = std::ranges::find(tables_, &option, &std::pair<const Option*, TimeTable>::first);
  return entry == tables_.end() ? nullptr : &entry->second;
}

const RasterSeries* Timeline::find_raster_series(const Option& option) const {
  return &option == &rain && rain_frames_ ? &*rain_frames_ : nullptr;
}

void Timeline::report_unused_start(StageContext& stage, const std::string& simulation_name) const {
  const auto is_dated = [](const auto& entry) { return entry.second.get_origin() != TimeOrigin::run_start; };
  if (!stage.has_option(start_option) || std::ranges::any_of(tables_, is_dated)) return;
  if (rain_frames_ && rain_frames_->origin != TimeOrigin::run_start) return;
  stage.log_notice("ignored " + Message::option(start_option.name) +
                   std::format(", which has no effect on {} without frames, gauges or a dated time series",
                               simulation_name));
}

double Timeline::get_start_time(TimeOrigin origin) const {
  if (origin == TimeOrigin::run_start) return 0;
  if (origin == TimeOrigin::epoch) return start_seconds_;
  return start_seconds_ - seconds_per_day * std::floor(start_seconds_ / seconds_per_day);
}

TimeSeries Timeline::create_series(StageContext& stage, const Option& option, std::vector<double> values,
                                   TimeSeries::Interpolation between) const {
  const TimeTable& table = *find_table(option);
  const std::string file_name = get_display_name(stage.get_string(option));
  const double duration = stage.get_number(duration_option);
  std::vector<double> times = table.get_times();
  for (double& time : times) time -= get_start_time(table.get_origin());
  if (times.front() >= duration) {
    throw Error(std::format("{} begins {} s after the start, when the run is over", file_name,
                            format_number(times.front())),
                "check its times, " + Message::option(start_option.name) + " and " +
                    Message::option(duration_option.name));
  }
  if (table.assumes_seconds() && times.size() > 1) {
    stage.log_notice(std::format(
        "the times in {} are taken as seconds; a header such as \"time (min)\" states another unit",
        file_name));
  }
  const auto last_step = std::ranges::lower_bound(times, times.back());
  if (last_step == times.begin() || values.back() == 0) return {std::move(times), std::move(values), between};
  if (between == TimeSeries::Interpolation::hold) {
    times.push_back(2 * times.back() - *std::prev(last_step));
    values.push_back(0);
  } else if (times.back() < duration) {
    stage.log_notice(
        std::format("{} ends at {} s, and its last value holds from then on; add a row of 0 to stop it",
                    file_name, format_number(times.back())));
  }
  return {std::move(times), std::move(values), between};
}

ScaledField read_scaled_field(StageContext& stage, const Option& option, std::optional<Quantity> quantity,
                              const Terrain& terrain, std::optional<float> fill_value) {
  return read_scaled_field(stage, option, quantity, terrain, stage.dem().georeference(), fill_value);
}

ScaledField read_scaled_field(StageContext& stage, const Option& option, std::optional<Quantity> quantity,
                              const Terrain& terrain, const Georeference& georeference,
                              std::optional<float> fill_value) {
  const std::string name = stage.get_string(option);
  if (name.empty()) return {};
  if (const auto number = stage.get_optional_number(option)) return {*number};
  const double unit_factor = quantity ? read_band_unit_factor(name, *quantity) : 1;
  const auto pattern = read_aligned_raster(name, georeference, terrain.context);
  const Shape& shape = terrain.context.shape();
  const auto height = terrain.height.map_for_reading();
  const auto values = pattern.map_for_update();
  const Message subject = Message::option(option.name) + " " + get_display_name(name);
  const double min_value = option.minimum.value_or(0);
  const double max_value = option.maximum.value_or(INFINITY);
  const double nodata_count = sum_cells(shape, [&](int x, int y) {
    float& value = values[shape.get_index(x, y)];
    value = static_cast<float>(value * unit_factor);
    if (std::isnan(height[shape.get_index(x, y)])) {
      value = 0;
    } else if (std::isnan(value)) {
      value = fill_value.value_or(0);
      return 1;
    } else if (value < min_value || value > max_value) {
      throw Error(subject + " " +
                      trim(std::format("has values outside {} to {} {}", format_number(min_value),
                                       format_number(max_value), option.unit)),
                  "check its unit and its nodata value");
    }
    return 0;
  });
  if (nodata_count > 0) {
    const Message cause =
        subject + std::format(" has no value for {} cells of the DEM", format_number(nodata_count));
    if (!fill_value) throw Error(cause, "fill its gaps, or clip the DEM with " + Message::option("mask"));
    stage.log_notice(cause + ", which take " + format_number(*fill_value));
  }
  return {1, pattern};
}

std::vector<CellCoordinates> get_point_cells(const Points& points, const Grid<float>& grid,
                                             const std::string& nodata_cause) {
  const auto values = grid.map_for_reading();
  std::vector<CellCoordinates> sites;
  for (const Point& point : points.points) {
    const auto [x, y] =
        sites.emplace_back(CellCoordinates{static_cast<int>(point.x), static_cast<int>(point.y)});
    if (std::isnan(values[grid.shape().get_index(x, y)]))
      throw Error(point.name + " " + nodata_cause, "move it");
  }
  return sites;
}

void write_masked_band(Output& output, const Grid<float>& values, const Grid<float>& mask) {
  const auto cells = values.map_for_reading();
  const auto mask_values = mask.map_for_reading();
  output.write_band<float>([&](int y, std::span<float> row) {
    const CellIndex first = mask.shape().get_index(0, y);
    for (std::size_t x = 0; x < row.size(); ++x)
      row[x] = std::isnan(mask_values[first + x]) ? NAN : cells[first + x];
  });
}

void configure_frame_bands(const StageContext& stage, const Timeline& timeline, Layout& layout) {
  const double interval = get_frame_interval(stage);
  const std::int64_t frame_count = Recorder::count_records(interval, stage.get_number(duration_option));
  if (frame_count > max_frame_count) {
    throw Error(Message::option(duration_option.name, format_number(stage.get_number(duration_option))) +
                    " with " + Message::option(frame_interval_option.name, format_number(interval)) +
                    std::format(" gives {} frames, and the maximum is {}", frame_count, max_frame_count),
                "increase " + Message::option(frame_interval_option.name));
  }
  const std::string unit = layout.bands.front().unit;
  layout.bands.clear();
  for (std::int64_t frame = 0; frame < frame_count; ++frame) {
    const double time = static_cast<double>(frame) * interval;
    layout.bands.push_back({format_number(time) + " s",
                            unit,
                            {{"TIME_SECONDS", format_number(time)},
                             {"TIME_BEGIN", timeline.format_time(time)},
                             {"TIME_END", timeline.format_time(time + interval)}}});
  }
}

Recorder create_frame_recorder(const StageContext& stage, Output& output, Solver& solver,
                               const Grid<float>& mask) {
  return {get_frame_interval(stage), [&output, &solver, mask](double time) {
            write_masked_band(output, solver.interpolate_level(time), mask);
          }};
}

Recorder create_gauge_recorder(const StageContext& stage, Output& output, const Timeline& timeline,
                               const Points& gauges, const std::vector<Field>& fields,
                               std::function<std::vector<Row>(double)> read_gauges) {
  const double duration = stage.get_number(duration_option);
  const double interval = stage.get_optional_number(gauge_interval_option).value_or(duration / 300);
  if (Recorder::count_records(interval, duration) > max_reading_count / std::ssize(gauges.points)) {
    throw Error(std::format("{} gauges at intervals of {} s exceed the limit of {} gauge readings",
                            gauges.points.size(), format_number(interval), max_reading_count),
                "increase " + Message::option(gauge_interval_option.name) + ", or use fewer gauges");
  }
  std::vector<Field> output_fields = get_layer_fields("gauges");
  output_fields.append_range(fields);
  const Layer layer = output.create_layer("gauges", Geometry::point, output_fields, gauges.fields);
  return {interval, [layer, &timeline, gauges, read_gauges = std::move(read_gauges)](double time) {
            const auto readings = read_gauges(time);
            for (std::size_t i = 0; i < readings.size(); ++i) {
              const Point& gauge = gauges.points[i];
              Row row{i + 1, round_to_15_digits(time), timeline.format_time(time)};
              row.append_range(readings[i]);
              layer.write_point({gauge.x, gauge.y}, row, gauge.attributes);
            }
          }};
}

void run_solver(StageContext& stage, Solver& solver, std::vector<Recorder>& recorders) {
  try {
    solver.run(stage.get_number(duration_option), recorders, stage.progress());
  } catch (const StepLimitError& error) {
    throw Error(error.cause(), "shorten " + Message::option(duration_option.name) +
                                   ", use larger cells, or check the DEM and the inputs for wrong values");
  }
}

float find_masked_max(const Grid<float>& values, const Grid<float>& mask) {
  const auto cells = values.map_for_reading();
  const auto mask_values = mask.map_for_reading();
  float max_value = -INFINITY;
  for (std::size_t cell = 0; cell < mask_values.size(); ++cell) {
    if (!std::isnan(mask_values[cell])) max_value = std::max(max_value, cells[cell]);
  }
  return max_value;
}

}  // namespace thalweg
