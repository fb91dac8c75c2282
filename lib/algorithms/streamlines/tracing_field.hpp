#pragma once

#include "algorithms/drainage/flow.hpp"

namespace thalweg {

/// The field that particles follow. `height` never rises along the flow, or never falls if `uphill` is set.
struct TracingField {
  FlowField field;
  Grid<float> height;
  bool uphill = false;

  static TracingField make_downhill(const Drainage& drainage) {
    return {drainage.field, drainage.level, false};
  }
  /// `field` is compute_uphill_flow(surface).
  static TracingField make_uphill(const FlowField& field, const Surface& surface) {
    return {field, surface.height, true};
  }
};

}  // namespace thalweg
