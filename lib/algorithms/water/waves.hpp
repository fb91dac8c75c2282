#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "algorithms/water/boundaries.hpp"
#include "algorithms/water/solver.hpp"

namespace thalweg {

/// No cell of the DEM is below the water level.
class NoWaterError : public Error {
 public:
  using Error::Error;
};

struct WaveInputs {
  double level = 0;             ///< Metres. Ground at or above it is a wall, as is nodata.
  Grid<float> initial_height;   ///< Above `level`. Where it is NaN or empty, the surface starts level.
  double friction = 0;          ///< In m/s; bed stress divided by density is this times the current.
  std::vector<float> coriolis;  ///< 1/s, for each entry of GridContext::spacing_table(); empty for none.
  /// Returns wind stress divided by the water's density, in m²/s² along the grid's east and south, at `time`.
  std::function<std::array<double, 2>(double time)> wind;
  Grid<float> wind_pattern;  ///< Multiplies `wind`, if not empty. It must be finite over water.
  bool open_edges = false;   ///< Waves leave by the raster's edge, which is otherwise a wall.
  /// Each overrides `open_edges` and the earlier ones, and may open an edge of nodata. Cells on land are
  /// ignored.
  std::vector<Boundary> boundaries;
  std::vector<CellCoordinates> wall_cells;  ///< These count as land.
  double courant = 0.9;                     ///< The time step as a fraction of the stability limit.
};

/// Long waves of small height, by the linear shallow-water equations in transport form:
///
///   dU/dt = -f k x U - g H grad(eta) + wind - r U / H,   d(eta)/dt = -div U
///
/// Friction is implicit. The water starts at rest.
class WaveSolver : public Solver {
 public:
  /// Throws NoWaterError if no ground lies below `inputs.level`.
  WaveSolver(const Terrain& terrain, WaveInputs inputs);

  /// Replaces the start from rest: each cell's eastward transport through its west face, in m²/s, half a
  /// step before time zero.
  void set_eastward_transport(const Grid<float>& transport);

  [[nodiscard]] const Grid<float>& get_level() const override { return level_; }
  [[nodiscard]] const Grid<float>& get_max_level() override;
  [[nodiscard]] Grid<float> interpolate_level(double time) const override;
  [[nodiscard]] std::vector<float> interpolate_gauge_levels(
      double time, const Buffer<CellCoordinates>& gauges) const override;
  /// Metres below the level; NaN on land.
  [[nodiscard]] const Grid<float>& get_rest_depth() const { return rest_depth_; }

 private:
  double advance(double end) override;
  /// Returns a grid filled with `value`, with the extra rows below its padding that the kernel reads and
  /// writes.
  [[nodiscard]] Grid<float> make_state_grid(float value) const;
  [[nodiscard]] float get_step_fraction(double time) const;
  void create_boundaries(const Terrain& terrain);
  /// `boundary_indices` is empty, or has each cell's index in the inputs' boundaries, or -1.
  void find_open_edges(const Terrain& terrain, const SpillableVector<std::int32_t>& boundary_indices);
  void hold_levels(double time) const;

  WaveInputs inputs_;
  int rows_per_item_;
  int vector_width_ = get_vector_width(context(), 4);
  Program program_;
  Grid<float> level_ = make_state_grid(NAN);
  Grid<float> level_before_ = make_state_grid(NAN);
  Grid<float> max_level_ = make_state_grid(NAN);
  Grid<float> rest_depth_ = make_state_grid(NAN);
  /// The scaled transports of the current step and of the next.
  std::array<Grid<float>, 2> eastward_{make_state_grid(0), make_state_grid(0)};
  std::array<Grid<float>, 2> southward_{make_state_grid(0), make_state_grid(0)};
  Buffer<float> coriolis_;
  Buffer<CellIndex> edge_cells_;
  Buffer<float> edge_decay_rates_;
  std::vector<Buffer<CellIndex>> held_cells_;  ///< Of each boundary.
  Kernel step_kernel_ = load_kernel(context(), program_.kernel("step_waves"));
  Kernel edge_kernel_ = load_kernel(context(), program_.kernel("radiate_at_edges"));
  Kernel hold_kernel_ = load_kernel(context(), program_.kernel("hold_heights"));
  double stable_step_ = 0;
  double last_step_ = 0;
  bool at_rest_ = true;
};

}  // namespace thalweg
