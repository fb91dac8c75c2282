#include "presentation/ink_layer.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace thalweg {

InkLayer::Point InkLayer::to_pixel_coordinates(const DrawnNetwork::Vertex& vertex) const {
  return {static_cast<float>(vertex[0] * viewport_.pixels_per_column - 0.5),
          static_cast<float>(vertex[1] * viewport_.pixels_per_row - 0.5)};
}

void InkLayer::draw_polyline(const DrawnNetwork::Vertices& vertices, Ink ink, float width) {
  draw_simplified(vertices, ink, width, 2.5F);
}

void InkLayer::draw_outline(const DrawnNetwork::Vertices& ring, Ink ink, float width) {
  DrawnNetwork::Vertices vertices;
  for (const auto& [from, to] : ring | std::views::pairwise) {
    const float step_x = std::clamp(to[0] - from[0], -0.5F, 0.5F);
    const float step_y = std::clamp(to[1] - from[1], -0.5F, 0.5F);
    vertices.push_back({from[0] + step_x, from[1] + step_y});
    vertices.push_back({to[0] - step_x, to[1] - step_y});
  }
  vertices.push_back(vertices.front());
  // Neighbouring regions trace their border in opposite directions, and a larger tolerance would double it.
  draw_simplified(vertices, ink, width, 1);
}

void InkLayer::draw_simplified(const DrawnNetwork::Vertices& vertices, Ink ink, float width,
                               float tolerance) {
  Point from = to_pixel_coordinates(vertices.front());
  for (const auto& vertex : vertices) {
    const Point to = to_pixel_coordinates(vertex);
    if (std::abs(to.x - from.x) + std::abs(to.y - from.y) < tolerance && &vertex != &vertices.back())
      continue;
    draw_segment(from, to, ink, width, 0);
    from = to;
  }
}

void InkLayer::draw_circle(const DrawnNetwork::Vertex& centre, Ink ink, float diameter, float width) {
  const Point point = to_pixel_coordinates(centre);
  draw_segment(point, point, ink, width, width < diameter ? diameter / 2 : 0);
}

void InkLayer::fill_water(const std::vector<DrawnNetwork::Vertices>& rings) {
  std::vector<std::vector<int>> crossings(viewport_.height);
  for (const auto& ring : rings) {
    for (std::size_t i = 1; i < ring.size(); ++i) {
      const Point from = to_pixel_coordinates(ring[i - 1]);
      const Point to = to_pixel_coordinates(ring[i]);
      const auto [top, bottom] = std::minmax(from.y, to.y);
      for (int y = std::max(static_cast<int>(std::ceil(top)), 0);
           y < viewport_.height && static_cast<float>(y) < bottom; ++y) {
        const float x = std::lerp(from.x, to.x, (static_cast<float>(y) - from.y) / (to.y - from.y));
        crossings[y].push_back(std::clamp(static_cast<int>(std::ceil(x)), 0, viewport_.width));
      }
    }
  }
  for (auto row = pixels_.begin(); auto& columns : crossings) {
    std::ranges::sort(columns);
    for (std::size_t i = 1; i < columns.size(); i += 2)
      std::fill(row + columns[i - 1], row + columns[i], Pixel{.is_water = true});
    row += viewport_.width;
  }
}

void InkLayer::draw_segment(Point from, Point to, Ink ink, float width, float offset) {
  const float half_width = width / 2 + 0.5F;
  const float margin = half_width + offset;
  const Point direction{to.x - from.x, to.y - from.y};
  const float inverse_squared_length =
      1 / std::max(direction.x * direction.x + direction.y * direction.y, 1e-6F);
  const int left = std::max(static_cast<int>(std::min(from.x, to.x) - margin + 1), 0);
  const int right = std::min(static_cast<int>(std::max(from.x, to.x) + margin), viewport_.width - 1);
  const int top = std::max(static_cast<int>(std::min(from.y, to.y) - margin + 1), 0);
  const int bottom = std::min(static_cast<int>(std::max(from.y, to.y) + margin), viewport_.height - 1);
  for (int y = top; y <= bottom; ++y) {
    Pixel* row = &pixels_[static_cast<std::size_t>(y) * viewport_.width];
    for (int x = left; x <= right; ++x) {
      const Point relative{static_cast<float>(x) - from.x, static_cast<float>(y) - from.y};
      const float projection = std::clamp(
          (relative.x * direction.x + relative.y * direction.y) * inverse_squared_length, 0.0F, 1.0F);
      const Point residual{relative.x - projection * direction.x, relative.y - projection * direction.y};
      const float distance = std::abs(std::sqrt(residual.x * residual.x + residual.y * residual.y) - offset);
      const auto coverage =
          static_cast<std::uint8_t>(std::clamp(half_width - distance, 0.0F, 1.0F) * (max_coverage + 0.99F));
      // A later ink replaces another where it covers most of the pixel.
      if (coverage > row[x].coverage || (row[x].ink != ink && 2 * coverage > max_coverage)) {
        row[x].ink = ink;
        row[x].coverage = coverage;
      }
    }
  }
}

}  // namespace thalweg
