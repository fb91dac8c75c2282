#pragma once

#include <array>

#include "algorithms/channels/drainage_targets.hpp"

namespace thalweg {

/// Statistics of hillslope length in metres, weighted by ground area. A value without samples is NaN.
struct LengthStatistics {
  std::vector<double> quartiles;
  std::vector<double> bin_edges;
  std::vector<double> bin_fractions;
  std::vector<double> aspect_means;  ///< For eight aspects, clockwise from north.
  std::vector<double> aspect_fractions;
  /// The mean within 45° of north minus the mean within 45° of south, and its 95 % confidence interval. Cells
  /// of one flank are not independent, so the flanks are the samples.
  double north_minus_south = 0;
  std::vector<double> confidence_interval;
  std::size_t flank_count = 0;
};

LengthStatistics compute_length_statistics(const FlowField& field, const Network& network,
                                           const DrainageTargets& targets, const Grid<float>& lengths,
                                           double azimuth_of_up = 0);

}  // namespace thalweg
