#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "presentation/colour.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// The size of an image with square pixels that shows the entire DEM at its aspect ratio on the ground.
struct Viewport {
  Viewport(const FinishedMap& map, int max_side);

  [[nodiscard]] std::size_t get_pixel_count() const { return static_cast<std::size_t>(width) * height; }
  /// Returns the fractional column of `preview` at the centre of pixel column `x`, clamped to the preview.
  [[nodiscard]] float get_preview_column(const Preview& preview, int x) const;
  [[nodiscard]] float get_preview_row(const Preview& preview, int y) const;

  int width = 1;
  int height = 1;
  double pixels_per_column = 1;
  double pixels_per_row = 1;
};

/// Returns a PNG file from one palette index per pixel, which compresses four times as fast as true colour.
std::string encode_png(const Viewport& viewport, std::vector<std::uint8_t> indices,
                       const std::vector<Colour>& palette,
                       const std::map<std::string, std::string>& metadata = {});

/// Returns a JPEG file from one RGB triple per pixel.
std::string encode_jpeg(const Viewport& viewport, std::vector<std::array<std::uint8_t, 3>> colours);

}  // namespace thalweg
