#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace thalweg {

/// The quantiles of a sample of finite values.
class Quantiles {
 public:
  /// Samples `values` at a constant stride, which keeps 20,000 to 40,000 values of a large input.
  explicit Quantiles(std::span<const float> values) {
    // An odd stride avoids aliasing with the columns of a grid whose width is a power of two.
    const std::size_t stride = values.size() / 20'000 | 1;
    for (std::size_t i = 0; i < values.size(); i += stride) {
      if (std::isfinite(values[i])) sample_.push_back(values[i]);
    }
  }

  Quantiles& keep_positive() {
    std::erase_if(sample_, [](float value) { return value <= 0; });
    return *this;
  }

  /// Returns the value with `fraction` of the sample below it, or 0 if the sample is empty.
  double get_quantile(double fraction) {
    if (sample_.empty()) return 0;
    const auto position = sample_.begin() + std::lround(fraction * static_cast<double>(sample_.size() - 1));
    std::nth_element(sample_.begin(), position, sample_.end());
    return *position;
  }

 private:
  std::vector<float> sample_;
};

}  // namespace thalweg
