#pragma once

#include <vector>

#include "algorithms/water/cross_sections.hpp"
#include "algorithms/water/gauges.h"
#include "algorithms/water/overland_scheme.hpp"

namespace thalweg {

/// Reads the depth, speed and discharge of overland flow at fixed sites. The scheme must outlive it.
class Gauges {
 public:
  /// Discharge is the magnitude of the net flow through each of `sections`.
  Gauges(const OverlandScheme& scheme, const std::vector<CrossSection>& sections);
  /// Discharge is the outflow of the cells up to `radius` columns and rows away from each of `cells`.
  Gauges(const OverlandScheme& scheme, const std::vector<CellCoordinates>& cells, CellCoordinates radius);

  /// Returns the readings at a `time` within the last step.
  [[nodiscard]] std::vector<GaugeReading> read(double time) const;

 private:
  const OverlandScheme* scheme_;
  Buffer<CellCoordinates> cells_;
  CellCoordinates radius_{};
  Buffer<std::int64_t> section_offsets_;  ///< The start of each section in `section_faces_`, and the end.
  Buffer<SectionFace> section_faces_;
};

}  // namespace thalweg
