#pragma once

#include <limits>
#include <string>

#include "algorithms/rays/relief_layout.h"
#include "grid/terrain.hpp"

namespace thalweg {

/// The physical parameters of ray propagation.
struct RayParameters {
  double body_radius = 6'371'000;  ///< Metres.
  double refraction = 1.0 / 7;     ///< A ray's curvature as a fraction of the body's; 1 acts as a flat body.
  double max_distance = std::numeric_limits<double>::infinity();  ///< Metres; farther ground is ignored.

  /// The ground drops below a horizontal ray by this coefficient, in 1/m, times the distance squared.
  [[nodiscard]] float get_curvature() const {
    return static_cast<float>((1 - refraction) / (2 * body_radius));
  }
};

/// The continuous surface through a DEM's cell centres, stored for ray tracing by
/// kernels/algorithms/rays/relief.cl.
///
/// Each quad of four centres is two flat facets. It folds along its higher diagonal where the ground is
/// convex and its lower one where it is concave, so that a diagonal wall has no gaps and a diagonal ditch
/// no dams. Facets that touch a cell without data are absent, and rays pass over them.
///
/// A pyramid of four levels holds the maximum height in squares of increasing size. Each level has a value
/// for every column, not for every square, so that neighbouring rays read neighbouring values.
class Relief {
 public:
  /// `program_file` and `defines` are the caller's own, so that the driver does not load a second program.
  Relief(const Terrain& terrain, const std::string& program_file, const std::string& defines = {});

  /// The number of cells in a row that one work-item processes: VECTOR_WIDTH in kernels/common/vectors.cl.
  static int get_vector_width(const Device& device) { return device.is_cpu() ? 16 : 1; }

  [[nodiscard]] const ReliefLayout& get_layout() const { return layout_; }
  [[nodiscard]] const Buffer<float>& get_surface() const { return surface_; }
  [[nodiscard]] const Buffer<float>& get_max_height_pyramid() const { return max_height_pyramid_; }

 private:
  ReliefLayout layout_{};
  Buffer<float> surface_;
  Buffer<float> max_height_pyramid_;
};

}  // namespace thalweg
