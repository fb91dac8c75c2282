#pragma once

#include <optional>
#include <span>
#include <vector>

#include "algorithms/streamlines/line_state.h"
#include "algorithms/streamlines/tracing_field.hpp"
#include "execution/queue.hpp"

namespace thalweg {

/// Grid coordinates, with cell centres at halves, and a height in metres.
struct LinePoint {
  double x = 0;
  double y = 0;
  double z = 0;
};

struct Line {
  /// The seed, each position where the line enters another cell, and the end.
  std::vector<LinePoint> vertices;
  double length = 0;  ///< Horizontal metres.
  TerminationReason termination = TERMINATION_OUTLET;
};

struct LineSettings {
  std::optional<double> max_length;  ///< Metres.
  /// A line ends at the centre of the first cell that is nonzero in this grid. May be empty.
  Grid<std::uint8_t> stop_cells;
  /// The maximum number of steps in a recorded batch, at two bytes each. A longer line is a batch by itself.
  std::size_t max_batch_steps = std::size_t{1} << 24;
  QueueSchedule schedule;
  /// If no line has more steps than this, and this many for each line fit in a batch, lines are traced once
  /// instead of twice.
  std::size_t expected_max_steps = 0;
};

/// Returns LineSettings::max_batch_steps, reduced to fit the memory budget of a job in tiles.
std::size_t get_max_batch_steps(const GridContext& context, const LineSettings& settings);

/// The streamlines from a list of seeds. Paths are recorded in batches, so request them in index order.
class Lines {
 public:
  /// `seeds` must lie on the grid. Z is read from `level`, a view of Drainage::level. `check_cancelled` is
  /// called often, and may throw.
  Lines(TracingField tracing_field, HostView<const float> level, std::span<const LinePoint> seeds,
        LineSettings settings, Progress check_cancelled = ignore_progress);

  /// False in the sea and where the DEM has no data.
  [[nodiscard]] bool starts_on_land(std::size_t index) const { return states_[index].starts_on_land != 0; }
  [[nodiscard]] Line get_line(std::size_t index);
  /// The mean over all seeds, which is known without recording the paths.
  [[nodiscard]] double get_mean_vertex_count() const;
  [[nodiscard]] std::size_t get_max_step_count() const;

 private:
  /// Traces each line to its end. It records up to `max_recorded_steps` of line i from `offsets_[i]` in
  /// `steps_`, which it resizes to `total_step_count`.
  std::vector<LineState> trace_lines(std::span<const SubcellPosition> seeds, std::size_t max_recorded_steps,
                                     std::size_t total_step_count);
  void record_batch(std::size_t first);
  [[nodiscard]] LinePoint make_vertex(const SubcellPosition& position) const;

  TracingField tracing_field_;
  HostView<const float> level_;
  LineSettings settings_;
  Progress check_cancelled_;
  std::vector<SubcellPosition> seeds_;
  std::vector<LineState> states_;
  std::size_t first_recorded_ = 0;
  std::vector<std::uint64_t> offsets_;  ///< The offset of each recorded line in steps_.
  HostView<const std::uint16_t> steps_;
};

}  // namespace thalweg
