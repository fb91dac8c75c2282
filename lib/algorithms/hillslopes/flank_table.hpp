#pragma once

#include <optional>

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// The land on one bank of a reach. A measure that cannot be taken is NaN.
struct Flank {
  std::int32_t label = 0;  ///< Twice the reach's id, minus 1 on the left bank.
  double area = 0;         ///< Square metres.
  /// Metres along and down the streamlines to the channel: the medians over the flank's hilltops or, if it
  /// has none and is not cut by the edge of the data, from its farthest cell.
  double length = 0;
  double relief = 0;
  double mean_slope = 0;
  double aspect = 0;             ///< Of the mean gradient, in degrees clockwise from north.
  double hilltop_curvature = 0;  ///< The median of minus the Laplacian, per metre.
  std::int64_t hilltop_count = 0;
  bool is_edge_cut = false;  ///< Whether it touches the edge of the data.

  [[nodiscard]] std::int32_t get_reach_id() const { return (label + 1) / 2; }
  [[nodiscard]] bool is_left() const { return label % 2 == 1; }
  /// E* and R* of Roering, Perron and Kirchner (2007).
  [[nodiscard]] double get_dimensionless_erosion_rate(double critical_slope) const {
    return 2 * hilltop_curvature * length / critical_slope;
  }
  [[nodiscard]] double get_dimensionless_relief(double critical_slope) const {
    return relief / (length * critical_slope);
  }
};

struct FlankTable {
  Grid<std::int32_t> labels;      ///< Flank::label, or 0.
  SpillableVector<Flank> flanks;  ///< Those with any land, by label.
  double smoothing = 0;           ///< Metres; the scale of hilltop curvature.
};

struct FlankInputs {
  const Surface& surface;
  const Drainage& drainage;
  const Network& network;
  const DrainageTargets& targets;
  const Overfill& overfill;
  const Grid<std::uint8_t>& hilltops;  ///< From mark_hilltops().
  double azimuth_of_up = 0;            ///< Degrees.
};

/// `smoothing` is as in measure_hilltop_curvature().
FlankTable measure_flanks(const FlankInputs& inputs, std::optional<double> smoothing,
                          const Progress& progress = ignore_progress);

}  // namespace thalweg
