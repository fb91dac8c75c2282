#pragma once

#include <optional>

#include "algorithms/streamlines/tracing_field.hpp"
#include "execution/queue.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

/// The DEM has too many cells or particles for the tracer's integer sums.
class ParticleLimitError : public Error {
 public:
  using Error::Error;
};

struct TracingSettings {
  int seeds_per_cell = 9;
  /// From 0 to 1. After n cells, a particle's lateral standard deviation is jitter x sqrt(n) / 3 cells.
  double jitter = 0;
  std::optional<double> max_length;  ///< Metres.
  std::uint32_t random_seed = 0;     ///< Seeds the jitter's generator.
  /// Does not affect the result. The default is get_tracing_schedule().
  std::optional<QueueSchedule> schedule;
};

/// Area in m² and mean length in metres, as the sweep defines them; NaN where the DEM has no data.
struct TracedFields {
  Grid<float> area;
  Grid<float> mean_length;
};

/// The default schedule, in which a queue worker is a work-group on a GPU, and one work-item on a CPU.
QueueSchedule get_tracing_schedule(const Device& device);

/// Throws ParticleLimitError if there are too many cells or particles. Both functions below call it.
void check_traceable(const Shape& shape, int seeds_per_cell);

TracedFields trace_fields(const TracingField& tracing_field, const TracingSettings& settings,
                          const Progress& progress = ignore_progress);

/// Returns the upstream sum of weight times area. A NaN weight counts as 0.
Grid<float> trace_weights(const TracingField& tracing_field, const Grid<float>& weights,
                          const TracingSettings& settings, const Progress& progress = ignore_progress);

}  // namespace thalweg
