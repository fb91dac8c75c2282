#pragma once

#include <optional>
#include <vector>

#include "algorithms/water/boundaries.hpp"
#include "algorithms/water/rain.hpp"

namespace thalweg {

/// The inputs of overland flow. Patterns must be finite wherever the terrain has data.
struct OverlandInputs {
  RainInputs rain;
  ScaledField manning{0.03};
  Soil soil;
  std::vector<Inflow> inflows;
  std::vector<Culvert> culverts;
  BoundaryInputs boundaries;
  /// Empty, or indexed like a grid and nonzero in the cells that hold no water, such as buildings.
  SpillableVector<std::uint8_t> solid;
  Grid<float> initial_depth;  ///< Dry if empty.
  /// Tracking any of these four costs an extra pass in every step.
  bool track_speed = false;
  bool track_discharge = false;
  bool track_hazard = false;
  double arrival_depth = 0;  ///< Metres; 0 for no arrival times.
  /// A block's step is at most this many steps of the fastest block: a power of two. 1 gives one global step.
  int max_step_ratio = 32;
};

/// Volumes in m³ since the start.
struct WaterBalance {
  double initial = 0;
  double rain = 0;
  double inflow = 0;
  double boundary_inflow = 0;
  double infiltration = 0;  ///< Includes the losses from rain.
  double outflow = 0;
  double stored = 0;

  /// Returns the volume gained (positive) or lost by the scheme, as a fraction of the total input.
  [[nodiscard]] double get_relative_error() const;
};

/// A simulation of overland flow: OverlandScheme with its rain, sources and boundaries, and the measurements
/// of the flow. Water crosses enclosed nodata holes, which receive no rain.
class OverlandSolver : public Solver {
 public:
  /// Each is 0 where there is no data.
  struct Flow {
    Grid<float> speed;      ///< m/s
    Grid<float> discharge;  ///< m²/s
    Grid<float> hazard;     ///< Depth x (speed + 0.5 m/s), in m²/s.
  };

  /// Throws OutflowMaskError if the outflow mask contains no cell of the edge.
  OverlandSolver(const Terrain& terrain, OverlandInputs inputs);

  [[nodiscard]] const Grid<float>& get_level() const override { return scheme_.depth; }
  [[nodiscard]] const Grid<float>& get_max_level() override { return scheme_.max_depth; }
  [[nodiscard]] Grid<float> interpolate_level(double time) const override;
  [[nodiscard]] std::vector<float> interpolate_gauge_levels(
      double time, const Buffer<CellCoordinates>& gauges) const override;

  /// For measurements between steps. Its discharges are those of the last step.
  [[nodiscard]] const OverlandScheme& get_scheme() const { return scheme_; }
  [[nodiscard]] const Rain& get_rain() const { return rain_; }
  /// Each grid is empty unless it was tracked.
  [[nodiscard]] const Flow& get_max_flow() const { return max_flow_; }
  /// Seconds until the depth first reached `arrival_depth`; NaN where it has not.
  [[nodiscard]] const Grid<float>& get_arrival_times() const { return arrival_; }
  /// Returns the flow at the end of run().
  [[nodiscard]] Flow compute_flow() const;
  /// In the order of the inputs.
  [[nodiscard]] std::vector<CulvertFlow> read_culvert_flows() const { return sources_.read_culvert_flows(); }
  /// Returns the balance at the end of run().
  [[nodiscard]] WaterBalance compute_balance() const;

 private:
  /// `surface` is the terrain's heights with its holes filled.
  OverlandSolver(const Terrain& terrain, const Grid<float>& surface, OverlandInputs& inputs);

  double advance(double end) override;
  void start_cycle(double end);
  void observe_flow(const Flow& flow, const Grid<float>& arrival) const;
  [[nodiscard]] float get_cycle_seconds(double time) const;

  OverlandScheme scheme_;
  Rain rain_;
  Boundaries boundaries_;
  PointSources sources_;
  ScaledField rain_rate_;
  Flow max_flow_;
  Grid<float> arrival_;
  Kernel observe_kernel_ = scheme_.get_kernel("observe_flow");
  double initial_volume_ = scheme_.sum_stored_volume();
  double max_wavenumber_ = get_max_wavenumber(context());
  float arrival_depth_;
  int max_step_ratio_;
};

}  // namespace thalweg
