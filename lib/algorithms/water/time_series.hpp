#pragma once

#include <vector>

namespace thalweg {

/// A time series. It is zero before its first sample, and holds its last value afterwards.
class TimeSeries {
 public:
  /// The interpolation between two samples.
  enum class Interpolation { hold, interpolate };

  TimeSeries() : TimeSeries(0) {}
  /// A constant from time zero.
  explicit TimeSeries(double value) : TimeSeries({0}, {value}, Interpolation::hold) {}
  /// `times` are in seconds, and must not decrease.
  TimeSeries(std::vector<double> times, std::vector<double> values, Interpolation interpolation);

  [[nodiscard]] double at(double time) const;
  /// The integral from `start` to `end`.
  [[nodiscard]] double integrate(double start, double end) const {
    return integrate_until(end) - integrate_until(start);
  }
  [[nodiscard]] double get_max_value() const { return peak_; }

 private:
  [[nodiscard]] double integrate_until(double time) const;

  std::vector<double> times_;
  std::vector<double> values_;
  std::vector<double> integrals_;  ///< The integral up to each sample.
  Interpolation interpolation_;
  double peak_;
};

}  // namespace thalweg
