#pragma once

#include <ogr_geometry.h>

#include <cstdint>
#include <vector>

#include "io/vector/layer.hpp"

namespace thalweg {

/// Features in the file's coordinates. Flat arrays take less time and memory than an object for each.
struct FeatureBatch {
  enum class Kind : std::uint8_t { row, point, line, polygons };

  std::vector<Kind> kinds;    ///< For each feature.
  std::vector<Value> values;  ///< For each feature, those of all fields.
  /// For a line, its count of points. For polygons, their count; then for each, its count of rings and their
  /// counts of points.
  std::vector<std::size_t> counts;
  std::vector<OGRRawPoint> points;
  std::vector<double> heights;  ///< For each point. Empty in a layer without z.

  [[nodiscard]] std::size_t get_bytes() const {
    return values.size() * sizeof(Value) + counts.size() * sizeof(std::size_t) +
           points.size() * sizeof(OGRRawPoint) + heights.size() * sizeof(double) + kinds.size();
  }
};

}  // namespace thalweg
