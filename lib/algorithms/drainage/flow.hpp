#pragma once

#include <cstdint>
#include <optional>

#include "algorithms/drainage/closed_basins.hpp"
#include "algorithms/drainage/cuts.hpp"
#include "algorithms/drainage/surface.hpp"

namespace thalweg {

/// The flow field that streamlines, fields, channels and basins all read. It has no cycles.
struct FlowField {
  GridContext context;
  Grid<std::uint32_t> flow;      ///< Direction and faces, as kernels/algorithms/drainage/flow.cl packs them.
  Grid<std::uint8_t> receivers;  ///< 1 << k for each neighbour inside the data that the cell drains to.
  Grid<std::uint8_t> donors;     ///< 1 << k for each neighbour that drains to the cell.
};

struct DrainageSettings {
  /// Depressions deeper than this many metres keep their water.
  std::optional<double> keep_deeper_than;
  CutSettings cuts;
  /// Whether flow ends at any nodata that it meets, even where it could continue.
  bool is_nodata_sink = false;
  /// Depressions that this many metres of runoff could not fill keep their water.
  std::optional<double> runoff_depth;
};

/// The result of routing flow over a raw DEM.
struct Drainage {
  FlowField field;
  /// The routing surface with its depressions filled: heights that never rise along the flow.
  Grid<float> level;
  TieBreakOrder tie_break{};
  std::size_t depression_count = 0;
  std::size_t kept_depression_count = 0;
  Cuts cuts;
  WaterBodies water;
  ClosedBasins closed_basins;  ///< Those of the kept depressions that `runoff_depth` selected.
};

/// Breaches narrow banks, leads flow out of depressions and across flats, and builds the flow field.
Drainage compute_drainage(const Surface& surface, const DrainageSettings& settings = {},
                          const Progress& progress = ignore_progress);

/// The flow field of the inverted surface, with summits as sinks.
FlowField compute_uphill_flow(const Surface& surface, const Progress& progress = ignore_progress);

}  // namespace thalweg
