#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "algorithms/water/constants.h"
#include "execution/cells.hpp"
#include "grid/terrain.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

constexpr double gravity = WATER_GRAVITY;

/// A simulation would need more than Solver::max_step_count steps.
class StepLimitError : public Error {
 public:
  using Error::Error;
};

/// A quantity that is `scale` everywhere, or `scale` times a grid.
struct ScaledField {
  double scale = 0;
  Grid<float> pattern;
};

/// A cell's column and row.
using CellCoordinates = std::array<std::int32_t, 2>;

/// A callback for the times 0, interval, 2 x interval and so on, in seconds.
struct Recorder {
  double interval = 0;
  std::function<void(double time)> record;

  /// Returns how many of those times are within `duration`.
  static std::int64_t count_records(double interval, double duration);
};

/// Shallow water on a staggered grid, with forward-backward steps: momentum on the faces, then continuity in
/// the cells. This class keeps the time, and subclasses take the steps.
///
/// Recorders receive levels interpolated within steps, so recording does not change the result.
class Solver {
 public:
  /// step() throws StepLimitError if reaching its `end` needs more steps than this.
  static constexpr double max_step_count = 1e8;

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Steps until the time is `end`. Throws an Error if the simulation becomes unstable or needs too many
  /// steps.
  void run(double end, const std::vector<Recorder>& recorders = {},
           const Progress& progress = ignore_progress);
  /// Takes one step toward `end`.
  void step(double end);

  [[nodiscard]] double get_time() const { return time_; }
  [[nodiscard]] std::int64_t get_step_count() const { return step_count_; }
  /// The depth of overland flow or the height of waves after run(), in metres; NaN where water cannot be.
  [[nodiscard]] virtual const Grid<float>& get_level() const = 0;
  [[nodiscard]] virtual const Grid<float>& get_max_level() = 0;
  /// Interpolates the level at a `time` within the last step.
  [[nodiscard]] virtual Grid<float> interpolate_level(double time) const = 0;
  [[nodiscard]] virtual std::vector<float> interpolate_gauge_levels(
      double time, const Buffer<CellCoordinates>& gauges) const = 0;

 protected:
  explicit Solver(GridContext context) : context_(std::move(context)) {}

  /// Takes one step from get_time() toward `end`, and returns the time that it reaches.
  virtual double advance(double end) = 0;

  [[nodiscard]] const GridContext& context() const { return context_; }
  /// Returns the end of the first of the equal intervals of at most `max_interval` that lead to `end`, since
  /// a very short last one would perturb the flow. An interval consists of `steps_per_interval` steps.
  [[nodiscard]] double divide_time(double end, double max_interval, int steps_per_interval = 1) const;
  [[noreturn]] void throw_unstable() const;

 private:
  [[nodiscard]] double count_finite_levels() const;

  GridContext context_;
  double time_ = 0;
  std::int64_t step_count_ = 0;
};

/// Returns the number of adjacent cells of a row that a vector of the water kernels holds, at most.
int get_vector_width(const GridContext& context, int gpu_vector_width);

/// Returns the program of the water kernels in `file`, with vectors of `vector_width` cells.
Program make_water_program(std::string file, int vector_width, const std::string& defines = "");

/// Calls `visit(x, y)` for each cell, in parallel on the host.
void for_each_host_cell(const Shape& shape, const std::function<void(int x, int y)>& visit);

/// Returns the sum of `term(x, y)` over the cells. The result does not depend on the thread count.
double sum_cells(const Shape& shape, const std::function<double(int x, int y)>& term);

/// Returns sqrt(dx^-2 + dy^-2). For stability, this times the time step and the wave speed must be below 1.
double get_wavenumber(const Spacing& spacing);

}  // namespace thalweg
