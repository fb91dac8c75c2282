#pragma once

#include <functional>
#include <vector>

#include "algorithms/water/overland_scheme.hpp"
#include "algorithms/water/roofs.hpp"
#include "algorithms/water/time_series.hpp"

namespace thalweg {

struct RainInputs {
  TimeSeries rate;      ///< m/s
  Grid<float> pattern;  ///< Multiplies `rate`, if not empty.
  /// At the increasing time `pattern_times[i]`, in seconds, `read_pattern(i)` replaces the pattern. It is
  /// called once for each index, in order.
  std::vector<double> pattern_times;
  std::function<Grid<float>(std::size_t index)> read_pattern;
  /// The curve number's potential retention S, in metres. Of the cumulative rain P on the ground,
  /// (P - 0.2 S)² / (P + 0.8 S) runs off.
  ScaledField retention;
  /// The increasing times at which to sample the volumes, in seconds.
  std::vector<double> sample_times;
};

/// Volumes in m³.
struct RainVolumes {
  double rain = 0;  ///< All that fell.
  double loss = 0;  ///< The part that never reached the flow.
};

/// The rain that reaches overland flow. None falls in nodata. Rain on solid cells drains to the ground beside
/// them, without loss.
class Rain {
 public:
  /// `scheme` must outlive this. Its bed is NaN in solid cells, and has heights in the enclosed nodata of
  /// `terrain`.
  Rain(const Terrain& terrain, const OverlandScheme& scheme, RainInputs inputs);

  /// Returns the latest end of the next interval that advance() accepts.
  [[nodiscard]] double get_max_interval_end() const;
  /// Returns the greatest rate in any cell until that end, or more, in m/s.
  [[nodiscard]] double get_max_rate() const { return max_rate_; }
  /// Returns the mean rate in m/s from `start` to `end`, which is valid until the next call. The intervals of
  /// successive calls are adjacent, and all blocks of the scheme must be at `start`.
  ScaledField advance(double start, double end);
  /// Returns the volumes until the end of the last interval.
  [[nodiscard]] RainVolumes sum_volumes() const;
  /// After a run, returns the volumes until each of the `sample_times`. Their loss includes infiltration.
  [[nodiscard]] std::vector<RainVolumes> get_samples() const;
  /// Returns the area that can receive rain, in m².
  [[nodiscard]] double sum_area() const;

 private:
  void set_pattern(const Grid<float>& pattern);
  void load_next_pattern();
  void record_samples(double start, double end);
  [[nodiscard]] ScaledField compute_excess(double start, double end) const;
  [[nodiscard]] double sum_infiltration() const;
  [[nodiscard]] bool has_retention() const { return inputs_.retention.scale > 0; }

  Terrain terrain_;
  const OverlandScheme* scheme_;
  RainInputs
      inputs_;  ///< Its pattern is the current one. Without retention, that includes the roofs' runoff.
  Roofs roofs_;
  double time_ = 0;

  std::size_t next_pattern_index_ = 0;
  double pattern_start_ = 0;
  double pattern_area_ = 0;  ///< The integral of the pattern over the ground and the roofs, in m².
  double max_rate_ = 0;
  RainVolumes earlier_volumes_;  ///< Until `pattern_start_`.

  // These are empty without retention.
  Grid<float> earlier_depth_;  ///< The rain until `pattern_start_`, in metres; empty for the first pattern.
  Grid<float> roof_runoff_;    ///< Scaled like the pattern; empty without roofs.
  Grid<float> excess_;

  std::vector<RainVolumes> samples_;
  /// Infiltration is known only between intervals, so it is sampled at the first such time after each sample.
  std::vector<double> infiltration_times_{0};
  std::vector<double> infiltration_volumes_{0};
};

}  // namespace thalweg
