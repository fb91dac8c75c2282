#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace thalweg {

/// An sRGB colour with opacity. Each component ranges from 0 to 255.
struct Colour {
  float red = 0;
  float green = 0;
  float blue = 0;
  float alpha = 255;

  /// `code` is 0xRRGGBB.
  static constexpr Colour from_rgb(std::uint32_t code, float opacity = 255) {
    return {static_cast<float>(code >> 16), static_cast<float>(code >> 8 & 255),
            static_cast<float>(code & 255), opacity};
  }

  /// Returns #rrggbb, without the opacity.
  [[nodiscard]] std::string to_hex() const;

  [[nodiscard]] constexpr Colour interpolate(const Colour& other, float fraction) const {
    return {red + (other.red - red) * fraction, green + (other.green - green) * fraction,
            blue + (other.blue - blue) * fraction, alpha + (other.alpha - alpha) * fraction};
  }

  /// Returns the component-wise product with `light`, which leaves the opacity unchanged.
  [[nodiscard]] constexpr Colour multiply(const Colour& light) const {
    constexpr float normalization = 1.0F / 255;
    return {red * light.red * normalization, green * light.green * normalization,
            blue * light.blue * normalization, alpha};
  }
};

constexpr Colour white = Colour::from_rgb(0xffffff);
constexpr Colour transparent = Colour::from_rgb(0xffffff, 0);
constexpr Colour river_blue = Colour::from_rgb(0x1259a8);

/// 0xRRGGBB codes at uniform intervals.
using Ramp = std::span<const std::uint32_t>;

/// Returns the colour at `fraction`, from 0 to 1, of the length of `ramp`.
Colour sample_ramp(Ramp ramp, double fraction);

/// Returns a pastel colour that contrasts with the colours of nearby indices.
Colour get_category_colour(std::size_t index);

}  // namespace thalweg
