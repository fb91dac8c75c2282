#pragma once

#include <array>

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// The stages of every rating curve, in metres: ten to a decade, because discharge is about a power of stage.
inline constexpr std::array rating_stages{
    0.01, 0.0125, 0.016, 0.02, 0.025, 0.032, 0.04, 0.05, 0.064, 0.08, 0.1,  0.125, 0.16, 0.2,
    0.25, 0.32,   0.4,   0.5,  0.64,  0.8,   1.0,  1.25, 1.6,   2.0,  2.5,  3.2,   4.0,  5.0,
    6.4,  8.0,    10.0,  12.5, 16.0,  20.0,  25.0, 32.0, 40.0,  50.0, 64.0, 80.0,  100.0};

/// The mean cross-section of a reach at one stage.
struct RatingPoint {
  float discharge = 0;         ///< Cubic metres per second. It never falls as the stage rises.
  float flow_area = 0;         ///< Square metres.
  float top_width = 0;         ///< Metres.
  float wetted_perimeter = 0;  ///< Metres.
};

struct RatingCurve {
  std::array<RatingPoint, rating_stages.size()> points{};
  double slope = 0;           ///< The one in Manning's equation.
  double catchment_area = 0;  ///< Square metres, at the reach's lower end.

  /// False for a reach across a lake, and for one whose basin has no data.
  [[nodiscard]] bool is_defined() const { return points.back().discharge > 0; }
  /// The lowest stage that carries `discharge`, in metres, up to the last of rating_stages.
  [[nodiscard]] double find_stage(double discharge) const;
};

/// Whether `reach` crosses standing water, where the stage does not depend on a slope.
bool is_lake_reach(const Network& network, const Reach& reach);

struct RatingInputs {
  Grid<float> section_heights;
  double manning = 0;
  Grid<float> manning_grid;  ///< Replaces `manning` unless it is empty.
  double minimum_slope = 0;
};

/// Returns a curve for each reach: Manning's equation on the volume and the bed area below each stage, per
/// metre of its length (Zheng et al. 2018).
SpillableVector<RatingCurve> compute_rating_curves(const Drainage& drainage, const Network& network,
                                                   const DrainageTargets& targets, const RatingInputs& inputs,
                                                   const Progress& progress = ignore_progress);

}  // namespace thalweg
