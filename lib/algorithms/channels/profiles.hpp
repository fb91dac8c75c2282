#pragma once

#include "algorithms/channels/stems.hpp"

namespace thalweg {

/// A channel cell on the long profile. Lengths are in metres.
struct ProfileCell {
  double distance = 0;      ///< Along the channel from the outlet.
  double chi = 0;           ///< The integral from the outlet of (1 m² / area)^concavity.
  double elevation = 0;     ///< Smoothed; it never rises downstream.
  float raw_elevation = 0;  ///< The DEM's, or that of the cut where a bank was breached.
  /// The drop to the next cell, divided by the gain in chi. A lake has that of the channel that enters it.
  float steepness = 0;
};

/// The standard deviations, in metres, of raw elevations about a graded profile.
struct ProfileNoise {
  double short_range = 0;  ///< From one cell to the next.
  double long_range = 0;   ///< Over tens of cells, so with spatially correlated errors.
};

/// The long profile of a Network. `catchments` and `cells` are indexed like its cells.
struct ChannelProfile {
  SpillableVector<Catchment> catchments;
  SpillableVector<Stem> stems;
  SpillableVector<ProfileCell> cells;
  ProfileNoise noise;
  double concavity = 0;
};

struct ProfileSettings {
  double concavity = 0;
  double minimum_slope = 0;  ///< For a stem that lies on a flat, as far as the noise allows.
};

/// Returns ProfileCell::raw_elevation for each channel cell. `height` is the surface before its depressions
/// were filled.
SpillableVector<float> gather_raw_elevations(const Network& network, const Grid<float>& height);

ChannelProfile compute_profile(const Network& network, const SpillableVector<float>& raw_elevations,
                               SpillableVector<Catchment> catchments, const ProfileSettings& settings);

/// The area of channel cell `index` in chi. It is positive even where a channel starts in a hole.
inline double get_chi_area(const ChannelProfile& profile, std::size_t index, double cell_area) {
  return std::max(profile.catchments[index].area, cell_area);
}

/// The smoothed elevation of Reach::end.
double get_end_elevation(const Network& network, const ChannelProfile& profile, const Reach& reach);

/// The measures of a reach's catchment and long profile.
struct ReachProfile {
  double basin_area = 0;  ///< Square metres of the basin with the reach's id; see Reach::basin.
  double area = 0;        ///< `basin_area` plus the areas of all basins upstream.
  double drop = 0;        ///< Metres, on the smoothed profile.
  double slope = 0;
  double chi = 0;        ///< At its upper end.
  double steepness = 0;  ///< `drop` divided by the gain in chi: the slope normalised for area.
  bool has_edge_inflow = false;
};

SpillableVector<ReachProfile> profile_reaches(const Network& network, const ChannelProfile& channel_profile);

}  // namespace thalweg
