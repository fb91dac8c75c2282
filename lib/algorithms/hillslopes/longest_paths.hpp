#pragma once

#include <span>

#include "algorithms/hillslopes/hillslope_tracer.hpp"

namespace thalweg {

/// The longest flow path of each catchment: the streamline of its farthest cell, and then the channel lines
/// down to the pour point. Nested catchments share their vertices.
class LongestPaths {
 public:
  LongestPaths(const Drainage& drainage, const DrainedNetwork& drained, const Watersheds& watersheds,
               const Progress& progress = ignore_progress);

  /// The path of a PourPoint::label from its source downstream. Safe to call from several threads.
  [[nodiscard]] std::vector<PathVertex> get_path(std::int32_t label) const;

 private:
  /// The vertices [first, last) of one watershed, which continue the path of `upstream_label` unless that is
  /// 0.
  struct Section {
    std::size_t first = 0;
    std::size_t last = 0;
    std::int32_t upstream_label = 0;
  };

  SpillableVector<PathVertex> vertices_;
  std::vector<Section> sections_;  ///< By label.
};

/// Slopes and times are NaN where they are undefined.
struct PathMeasures {
  double length = 0;              ///< Metres.
  double drop = 0;                ///< Metres.
  double slope_1085 = 0;          ///< Between 10 % and 85 % of the length from the outlet.
  double concentration_time = 0;  ///< Minutes, by Kirpich's formula.
};

PathMeasures measure_path(std::span<const PathVertex> path);

}  // namespace thalweg
