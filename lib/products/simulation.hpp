#pragma once

// Shared by the overland-flow and wave products: the timeline, input fields, frames and gauges.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/water/solver.hpp"
#include "algorithms/water/time_series.hpp"
#include "io/raster/raster_series.hpp"
#include "io/table/calendar.hpp"
#include "io/table/time_table.hpp"
#include "io/vector/features.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"

namespace thalweg {

extern const Option duration_option;
extern const Option start_option;
extern const Option frame_interval_option;
/// For rating curves. Storms declare their own, which may be 0.
extern const Option manning;
extern const Option gauges_option;
extern const Option gauge_interval_option;

/// Maps simulation time to calendar time. Time zero is the option `start`, or else the earliest date or time
/// of day in the simulation's time series, which keeps those series synchronized.
class Timeline {
 public:
  /// `inputs` are the options that may name a time series.
  Timeline(const StageContext& stage, const std::vector<const Option*>& inputs);

  /// Returns null unless `option` names a time series.
  [[nodiscard]] const TimeTable* find_table(const Option& option) const;
  /// Returns null unless `option` is the rain and names a raster through time.
  [[nodiscard]] const RasterSeries* find_raster_series(const Option& option) const;
  /// Returns time zero in seconds since `origin`.
  [[nodiscard]] double get_start_time(TimeOrigin origin) const;
  /// Pairs `values` with the times of the option's table, counted from time zero. With Interpolation::hold,
  /// the last value lasts as long as the last interval. Logs a warning for times that are probably mistaken.
  [[nodiscard]] TimeSeries create_series(StageContext& stage, const Option& option,
                                         std::vector<double> values, TimeSeries::Interpolation between) const;
  /// Formats `time`, in seconds since time zero, as ISO 8601.
  [[nodiscard]] std::string format_time(double time) const { return format_date_time(start_seconds_ + time); }
  /// For a simulation without frames or gauges: logs a notice if the option `start` is set and no time series
  /// depends on it. The constructor reads that option to validate it, so the job cannot detect this case.
  void report_unused_start(StageContext& stage, const std::string& simulation_name) const;

 private:
  std::vector<std::pair<const Option*, TimeTable>> tables_;
  std::optional<RasterSeries> rain_frames_;
  double start_seconds_ = 0;  ///< Time zero, since 1970.
};

/// Reads `option` as a number, or as a raster on the DEM's grid that is converted from its band's unit.
/// A pure number has no `quantity`. Nodata cells get `fill_value` with a warning, or are an Error if it is
/// empty. So are values outside the option's range.
ScaledField read_scaled_field(StageContext& stage, const Option& option, std::optional<Quantity> quantity,
                              const Terrain& terrain, std::optional<float> fill_value);
/// The overload for a `terrain` on the grid `georeference`.
ScaledField read_scaled_field(StageContext& stage, const Option& option, std::optional<Quantity> quantity,
                              const Terrain& terrain, const Georeference& georeference,
                              std::optional<float> fill_value);

/// Returns the cell of each point. Where `grid` is NaN, throws an Error of the point's name and
/// `nodata_cause`.
std::vector<CellCoordinates> get_point_cells(const Points& points, const Grid<float>& grid,
                                             const std::string& nodata_cause);

/// Writes `values`, with nodata where `mask` is NaN.
void write_masked_band(Output& output, const Grid<float>& values, const Grid<float>& mask);

/// Gives `layout` one band for each frame, with the frame's time in its name and metadata.
void configure_frame_bands(const StageContext& stage, const Timeline& timeline, Layout& layout);
Recorder create_frame_recorder(const StageContext& stage, Output& output, Solver& solver,
                               const Grid<float>& mask);

/// The recorder writes a feature for each gauge and time. `read_gauges` returns each gauge's values of
/// `fields`.
Recorder create_gauge_recorder(const StageContext& stage, Output& output, const Timeline& timeline,
                               const Points& gauges, const std::vector<Field>& fields,
                               std::function<std::vector<Row>(double time)> read_gauges);

/// Runs `solver` for the option `duration`.
void run_solver(StageContext& stage, Solver& solver, std::vector<Recorder>& recorders);

/// Returns the maximum of `values` over the cells where `mask` is not NaN.
float find_masked_max(const Grid<float>& values, const Grid<float>& mask);

}  // namespace thalweg
