#pragma once

#include <functional>

#include "algorithms/rays/ray_geometry.h"
#include "algorithms/rays/relief.hpp"

namespace thalweg {

/// In degrees: the azimuth clockwise on the ground from the grid's up direction, and the elevation above the
/// horizontal.
struct Direction {
  double azimuth = 0;
  double elevation = 0;
};

/// The ray direction for each cell. It must vary smoothly.
using DirectionField = std::function<Direction(int x, int y)>;

inline DirectionField make_uniform_field(Direction direction) {
  return [direction](int /*x*/, int /*y*/) { return direction; };
}

/// Traces a ray from every cell, one direction at a time, and averages a measure from
/// kernels/algorithms/rays/light.cl.
///
/// Rays are straight on the grid. Where cell sizes or directions vary, the raster is split into zones, in
/// each of which all rays share one RayGeometry.
class ParallelRays {
 public:
  /// `measure` names a function of light.cl. A ray may deviate by `tolerance` degrees to share a geometry.
  ParallelRays(Terrain terrain, const RayParameters& parameters, const std::string& measure,
               double tolerance);

  /// Returns `base` plus `scale` times the measure's mean over `directions`, and NaN where there is no data.
  /// The measure is 0 in zones where the direction is below the horizontal.
  [[nodiscard]] Grid<float> compute_mean(const std::vector<DirectionField>& directions, float base,
                                         float scale, const Progress& progress) const;

 private:
  void add_direction(const DirectionField& direction, const Grid<float>& sum, const Progress& progress) const;

  Terrain terrain_;
  RayParameters parameters_;
  std::string defines_;
  double tolerance_;
  Relief relief_;
  Buffer<BoundingPlane> planes_;
  Buffer<RaySegment> segments_;
};

}  // namespace thalweg
