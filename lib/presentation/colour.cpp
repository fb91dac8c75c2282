#include "presentation/colour.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numbers>

namespace thalweg {

std::string Colour::to_hex() const {
  return std::format("#{:02x}{:02x}{:02x}", std::lround(red), std::lround(green), std::lround(blue));
}

Colour sample_ramp(Ramp ramp, double fraction) {
  const double position = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(ramp.size() - 1);
  const std::size_t lower_index = std::min(static_cast<std::size_t>(position), ramp.size() - 2);
  return Colour::from_rgb(ramp[lower_index])
      .interpolate(Colour::from_rgb(ramp[lower_index + 1]),
                   static_cast<float>(position - static_cast<double>(lower_index)));
}

Colour get_category_colour(std::size_t index) {
  static constexpr std::array<std::uint32_t, 8> hue_circle{0xe07a6b, 0xeeb25c, 0xd9d668, 0x76bd7c,
                                                           0x5dbcc4, 0x6c93d6, 0xb583cf, 0xe07a6b};
  // Multiples of the golden ratio are spread almost uniformly around the hue circle.
  const double hue = std::fmod(static_cast<double>(index) * std::numbers::phi, 1.0);
  return sample_ramp(hue_circle, hue).interpolate(white, 0.17F * static_cast<float>(index % 3));
}

}  // namespace thalweg
