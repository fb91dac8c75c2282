#pragma once

#include <cmath>
#include <limits>

namespace thalweg::sample {

/// Metres east and south of the north-west corner.
struct Position {
  double x;
  double y;
};

inline double get_distance(Position a, Position b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

inline Position interpolate(Position a, Position b, double fraction) {
  return {a.x + fraction * (b.x - a.x), a.y + fraction * (b.y - a.y)};
}

/// Stream power in steady state: slope = steepness × area^-concavity, with the area in m².
struct SlopeLaw {
  double concavity = 0.45;
  double steepness = 0;
  double upstream_steepness = 0;  ///< Replaces `steepness` above `knickpoint_height`.
  double knickpoint_height = std::numeric_limits<double>::infinity();  ///< Metres above base level.

  [[nodiscard]] double get_chi_gradient(double area) const { return std::pow(area, -concavity); }

  /// Returns the height above base level of a channel at `chi`.
  [[nodiscard]] double get_height(double chi) const {
    if (steepness * chi <= knickpoint_height) return steepness * chi;
    return knickpoint_height + upstream_steepness * (chi - knickpoint_height / steepness);
  }
};

struct LandscapeParameters {
  int size = 512;              ///< Cells along each side.
  double cell_size = 1;        ///< Metres.
  double valley_spacing = 70;  ///< The minimum distance from a head to a larger channel, in metres.
  SlopeLaw slope_law;
  double curvature = 0;  ///< Erosion rate over diffusivity, per metre. Infinite without diffusion.
  double noise = 0.03;   ///< Standard deviation in metres. The noise creates the pits.
  unsigned seed = 1;

  [[nodiscard]] double get_extent() const { return size * cell_size; }

  /// Returns the area that no channel falls short of, in m².
  [[nodiscard]] double get_min_channel_area() const { return valley_spacing * valley_spacing / 8; }
};

}  // namespace thalweg::sample
