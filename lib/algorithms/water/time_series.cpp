#include "algorithms/water/time_series.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace thalweg {

TimeSeries::TimeSeries(std::vector<double> times, std::vector<double> values, Interpolation interpolation)
    : times_(std::move(times)),
      values_(std::move(values)),
      integrals_{0},
      interpolation_(interpolation),
      peak_(std::ranges::max(values_)) {
  for (std::size_t i = 1; i < times_.size(); ++i) {
    const double mean =
        interpolation_ == Interpolation::hold ? values_[i - 1] : (values_[i - 1] + values_[i]) / 2;
    integrals_.push_back(integrals_.back() + mean * (times_[i] - times_[i - 1]));
  }
}

double TimeSeries::at(double time) const {
  const std::size_t next = std::ranges::upper_bound(times_, time) - times_.begin();
  if (next == 0) return 0;
  if (next == times_.size() || interpolation_ == Interpolation::hold) return values_[next - 1];
  return std::lerp(values_[next - 1], values_[next],
                   (time - times_[next - 1]) / (times_[next] - times_[next - 1]));
}

double TimeSeries::integrate_until(double time) const {
  const std::size_t next = std::ranges::upper_bound(times_, time) - times_.begin();
  if (next == 0) return 0;
  return integrals_[next - 1] + (values_[next - 1] + at(time)) / 2 * (time - times_[next - 1]);
}

}  // namespace thalweg
