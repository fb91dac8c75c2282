#pragma once

#include "algorithms/channels/rating_curves.hpp"

namespace thalweg {

/// A flood whose discharge is proportional to a power of the catchment's area.
struct DesignFlood {
  double discharge = 0;       ///< Cubic metres per second, at `reference_area`.
  double reference_area = 0;  ///< Square metres.
  double exponent = 0;
};

/// The stage of each reach, in metres. A lake rises as far as the stream that leaves it, if the volume of the
/// flood suffices, and not at all if no stream does.
SpillableVector<float> find_flood_stages(const Network& network, const SpillableVector<RatingCurve>& curves,
                                         const DesignFlood& flood);

/// Metres by which `stage` exceeds `hand`; 0 where it does not, and NaN where `hand` is.
Grid<float> compute_inundation(const GridContext& context, const Grid<float>& hand, double stage);

/// The same with one of `stages` for each basin. Land outside every basin stays dry.
Grid<float> compute_inundation(const GridContext& context, const Grid<float>& hand,
                               const Grid<std::int32_t>& basins, const SpillableVector<float>& stages);

/// Extends the positive `depths` on land from the filled surface down to the ground. An oblique channel needs
/// this too, because the grid samples its bed as a chain of pits.
void add_fill_depths(const Grid<float>& depths, const Surface& surface, const Drainage& drainage,
                     const Overfill& overfill);

}  // namespace thalweg
