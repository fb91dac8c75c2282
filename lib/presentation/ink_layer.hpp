#pragma once

#include <cstdint>
#include <vector>

#include "presentation/drawn_network.hpp"
#include "presentation/image.hpp"

namespace thalweg {

/// Rasterizes antialiased features over an image. Each pixel holds one ink and the fraction that it covers,
/// so that a palette can list every combination. Vertices are in grid coordinates, and sizes in pixels.
class InkLayer {
 public:
  enum class Ink : std::uint8_t { divide, river, cut, head };
  static constexpr int ink_count = 4;
  static constexpr int max_coverage = 5;

  struct Pixel {
    Ink ink = Ink::river;
    std::uint8_t coverage = 0;  ///< From 0 to `max_coverage`.
    bool is_water = false;
  };

  explicit InkLayer(const Viewport& viewport) : viewport_(viewport), pixels_(viewport.get_pixel_count()) {}

  [[nodiscard]] const Pixel& get_pixel(std::size_t index) const { return pixels_[index]; }

  void draw_polyline(const DrawnNetwork::Vertices& vertices, Ink ink, float width);
  /// Draws a closed ring of cell sides with its corners cut, so that a staircase becomes a diagonal.
  void draw_outline(const DrawnNetwork::Vertices& ring, Ink ink, float width);
  /// Draws a circle's outline, which is a disc if `width` equals `diameter`.
  void draw_circle(const DrawnNetwork::Vertex& centre, Ink ink, float diameter, float width);
  /// Sets the pixels that an odd number of `rings` enclose to water, without ink.
  void fill_water(const std::vector<DrawnNetwork::Vertices>& rings);

 private:
  struct Point {
    float x;
    float y;
  };

  /// Converts grid coordinates to pixel coordinates, in which pixel centres are integers.
  [[nodiscard]] Point to_pixel_coordinates(const DrawnNetwork::Vertex& vertex) const;
  /// Omits the vertices within `tolerance` pixels of the previous one.
  void draw_simplified(const DrawnNetwork::Vertices& vertices, Ink ink, float width, float tolerance);
  /// Draws a stroke of `width` at `offset` from the segment.
  void draw_segment(Point from, Point to, Ink ink, float width, float offset);

  Viewport viewport_;
  std::vector<Pixel> pixels_;
};

}  // namespace thalweg
