#pragma once

#include <functional>

#include "algorithms/streamlines/lines.hpp"

namespace thalweg {

/// A rectangular lattice of seeds, centred on the DEM.
class SeedGrid {
 public:
  /// `spacing` is in metres at the grid's centre.
  SeedGrid(const Shape& shape, const Spacing& cell, double spacing);

  /// Returns a double, since a tiny spacing would overflow any integer type.
  [[nodiscard]] double count() const { return columns_ * rows_; }
  [[nodiscard]] LinePoint operator[](std::size_t index) const;

 private:
  double step_x_;
  double step_y_;
  double columns_;
  double rows_;
  LinePoint first_;
};

/// The number of seeds traced together: enough to fill a GPU, in a few megabytes.
inline constexpr std::size_t seed_batch_size = std::size_t{1} << 17;

/// Returns the minimum separation in metres. Vertices are too sparse to resolve closer lines.
double get_min_separation(const Spacing& cell);
/// Returns the separation in metres that gives about 100 lines across the map.
double get_default_separation(const Shape& shape, const Spacing& cell);

/// Covers the land with lines that start `separation` metres apart and end within half that distance of
/// another line (Jobard and Lefer 1997). `emit` receives each line as the two halves that leave its seed.
/// `settings` apply to each half, but its stop cells only downhill.
void trace_evenly_spaced(const TracingField& downhill_field, const TracingField& uphill_field,
                         double separation, const LineSettings& settings,
                         const std::function<void(const Line& uphill, const Line& downhill)>& emit,
                         const Progress& progress = ignore_progress);

}  // namespace thalweg
