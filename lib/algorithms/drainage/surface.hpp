#pragma once

#include <cstdint>
#include <optional>

#include "algorithms/drainage/surface.h"
#include "algorithms/drainage/tie_break.h"
#include "algorithms/drainage/water_bodies.hpp"
#include "grid/terrain.hpp"

namespace thalweg {

/// The treatment of holes: patches of nodata that do not reach the raster's edge.
enum class HoleTreatment {
  bridged,  ///< Interpolated from its boundary, so that flow crosses it undisturbed.
  lake,     ///< Level with the lowest cell of its boundary, so that it never dams flow.
  sink,     ///< Left as nodata, so that flow ends there.
};

/// The heights over which flow is routed.
struct Surface {
  GridContext context;
  Grid<float> height;        ///< Metres. NaN outside the data, but not in closed holes.
  Grid<std::uint8_t> cover;  ///< One of the COVER_ values in surface.h.
  TieBreakOrder tie_break{};
  WaterBodies water;                      ///< The cells of COVER_WATER and COVER_SEA.
  SpillableVector<PatchRun> water_holes;  ///< The cells of `water` that have no data.
  /// Square metres of land below 0 m that touch the outside, if no sea level was given: a sea bed or a
  /// polder.
  double low_land_area = 0;
};

inline bool is_water_cover(std::uint8_t cover) { return cover == COVER_WATER || cover == COVER_SEA; }

struct WaterSettings {
  bool should_detect = true;
  /// Metres. Ground at or below it that is connected to the outside is sea.
  std::optional<float> sea_level;
  /// Flags of the given water, indexed like a grid. If it is not empty, only a sea at 0 m is detected.
  HostView<std::uint8_t> mask;
};

/// Closes the holes, marks the water, and gives each lake and sea one height.
Surface prepare_surface(const Terrain& terrain, HoleTreatment holes = HoleTreatment::bridged,
                        const WaterSettings& water = {});

/// A copy of `surface` with its heights negated.
Surface invert_surface(const Surface& surface);

}  // namespace thalweg
