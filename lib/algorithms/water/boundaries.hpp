#pragma once

#include <vector>

#include "algorithms/water/point_sources.hpp"

namespace thalweg {

/// The outflow mask contains no cell of the data's edge.
class OutflowMaskError : public Error {
 public:
  using Error::Error;
};

struct Boundary {
  enum class Kind {
    wall,   ///< Closes the data's edge at `cells`.
    open,   ///< Opens it there, even where the ground rises toward it.
    level,  ///< Holds the water in `cells`, on the edge or not, at `level`.
  };

  Kind kind = Kind::wall;
  std::vector<CellCoordinates> cells;
  TimeSeries level;  ///< Metres, in the DEM's datum.
};

/// By default, water leaves wherever the ground does not rise toward the data's edge, except near inflows.
struct BoundaryInputs {
  /// Indexed like a grid. Unless it is empty, the edge is open where it is nonzero, and a wall elsewhere.
  SpillableVector<std::uint8_t> outflow;
  /// Each overrides `outflow` and the earlier ones.
  std::vector<Boundary> regions;
};

/// Volumes in m³. Each boundary that holds a level counts with its net volume.
struct BoundaryVolumes {
  double inflow = 0;
  double outflow = 0;
};

/// The open edges and held levels of overland flow.
class Boundaries {
 public:
  /// `surface` is the bed with its solid cells. Throws OutflowMaskError if `inputs.outflow` contains no cell
  /// of its edge.
  Boundaries(const OverlandScheme& scheme, const Grid<float>& surface, BoundaryInputs inputs,
             const std::vector<Inflow>& inflows);

  /// Makes each held level change linearly from `start` to `end`.
  void start_cycle(double start, double end) const;
  void apply(const OverlandScheme& scheme) const;

  [[nodiscard]] BoundaryVolumes sum_volumes() const;

 private:
  std::vector<TimeSeries> levels_;  ///< Of each region.
  Buffer<LevelRamp> ramps_;
  Buffer<OpenEdgeCell> edges_;
  Buffer<HeldCell> held_cells_;
  Buffer<CompensatedSum> outflow_totals_;
  Buffer<CompensatedSum> inflow_totals_;
  Kernel edge_kernel_;
  Kernel level_kernel_;
};

}  // namespace thalweg
