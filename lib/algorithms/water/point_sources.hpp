#pragma once

#include <vector>

#include "algorithms/water/overland_scheme.hpp"
#include "algorithms/water/time_series.hpp"

namespace thalweg {

struct Inflow {
  CellCoordinates cell{};
  TimeSeries discharge;  ///< m³/s
};

/// A conduit that water may pass in either direction.
struct Culvert {
  struct Mouth {
    /// Where water enters or leaves: about as many cells as the barrels are wide, or more. Deeper cells have
    /// more weight in the mouth's level and in its discharge.
    std::vector<CellCoordinates> cells;
    float invert = 0;  ///< The height of the barrel's floor.
  };

  Mouth inlet;
  Mouth outlet;
  CulvertBarrels barrels;
};

/// Returns the rate at which the mound that one step of `inflow` raises on dry ground is stable, in 1/s.
double get_inflow_rate(const GridContext& context, const Inflow& inflow);

/// The inflows and culverts of overland flow.
class PointSources {
 public:
  /// Throws std::invalid_argument if a cell has no bed, or a culvert's mouth has no cell.
  PointSources(const OverlandScheme& scheme, std::vector<Inflow> inflows,
               const std::vector<Culvert>& culverts);

  /// Sets each inflow to its mean from `start` to `end`.
  void start_cycle(double start, double end) const;
  void apply(const OverlandScheme& scheme) const;

  [[nodiscard]] double sum_inflow_volume(double time) const;
  [[nodiscard]] std::vector<CulvertFlow> read_culvert_flows() const { return flows_.read(); }

 private:
  std::vector<Inflow> inflows_;  ///< These are the first terminals.
  Buffer<CellCoordinates> terminals_;
  Buffer<float> discharges_;
  Buffer<std::int32_t> terminal_order_;
  Buffer<SourceCell> cells_;
  Buffer<CulvertLink> links_;
  Buffer<CulvertFlow> flows_;
  Kernel culvert_kernel_;
  Kernel source_kernel_;
};

}  // namespace thalweg
