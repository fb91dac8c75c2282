#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace thalweg::sample {

/// Draws random numbers that are the same on every platform. The C++ standard specifies the output of the
/// engine but not of its distributions, so those are implemented here.
class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : engine_(seed) {}
  double draw_uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  double draw_normal() {
    const double radius = std::sqrt(-2 * std::log(1 - draw_uniform()));
    return radius * std::cos(2 * std::numbers::pi * draw_uniform());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace thalweg::sample
