#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/drainage/breach.h"
#include "grid/terrain.hpp"

namespace thalweg {

/// Metres. Shallower ponds, valleys and cuts are noise.
inline constexpr float min_cut_relief = 0.25F;

/// Lines are in columns and rows, and may extend outside the data.
struct CutSettings {
  /// A stream is cut through a bank when lower ground lies within this many metres of its pond.
  double bank_width = 40;
  std::vector<std::vector<Vertex>> burn_lines;     ///< Lines that flow must follow.
  std::vector<std::vector<Vertex>> barrier_lines;  ///< Lines that no automatic cut may cross.
};

enum class CutSource : std::uint8_t { automatic, burn };

/// One cut through a bank: an eight-connected path of Cuts::cells.
struct Cut {
  std::size_t inlet_index = 0;   ///< The path's first cell, upstream of the bank.
  std::size_t crest_index = 0;   ///< The cell that was lowered most.
  std::size_t outlet_index = 0;  ///< The path's last cell, inclusive.
  float depth = 0;               ///< Metres by which the crest was lowered.
  CutSource source = CutSource::automatic;
};

/// The record of every place where the routing surface was lowered.
struct Cuts {
  /// Between two water bodies of one level, flow may run from a cut's outlet to its inlet.
  SpillableVector<Cut> breaches;
  /// The paths of `breaches`, and the shallow trench along the rest of each burned line. The routing surface
  /// is the minimum of these heights and the uncut surface. A cell may occur more than once.
  SpillableVector<CutCell> cells;

  [[nodiscard]] CutCell get_inlet(const Cut& cut) const { return cells[cut.inlet_index]; }
  [[nodiscard]] CutCell get_outlet(const Cut& cut) const { return cells[cut.outlet_index]; }

  /// Appends `path` to `cells`, and a cut for each of its stretches that is lowered by `min_cut_relief` or
  /// more below the heights `ground`. An automatic cut, or a path with no such stretch, is listed whole.
  void append_path(const GridContext& context, std::span<const CutCell> path, std::span<const float> ground,
                   CutSource source);
};

/// A copy of `height` that is lowered to `cuts.cells`.
Grid<float> apply_cuts(const GridContext& context, const Grid<float>& height, const Cuts& cuts);

}  // namespace thalweg
