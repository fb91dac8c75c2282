#pragma once

#include "algorithms/rays/parallel_rays.hpp"

// Horizons, and the products derived from them. Rays start on the ground at cell centres, and every result is
// NaN where the DEM has no data.

namespace thalweg {

enum class SkyViewKind {
  solid_angle,  ///< The visible fraction of the upper hemisphere.
  radiative,    ///< The fraction of a uniform sky's irradiance that the sloping ground receives.
};

/// Returns the sky-view factor, from 0 to 1, from the horizons in `azimuth_count` evenly spaced directions.
Grid<float> compute_sky_view(const Terrain& terrain, SkyViewKind kind, int azimuth_count,
                             const RayParameters& parameters, const Progress& progress);

/// Calls `consume` with the horizon's elevation in degrees for each of `azimuths` in order. Where a ray
/// leaves the data immediately, the horizon is the ground's own slope.
void compute_horizons(const Terrain& terrain, const std::vector<double>& azimuths,
                      const RayParameters& parameters, const std::function<void(const Grid<float>&)>& consume,
                      const Progress& progress);

/// Returns 1 where the sun's centre is behind the ground or below the horizontal, and 0 elsewhere.
Grid<float> compute_shadow(const Terrain& terrain, const DirectionField& sun, const RayParameters& parameters,
                           const Progress& progress);

/// Returns the hours of direct sun. Each of `suns` represents an equal fraction of 24 hours.
Grid<float> compute_sun_hours(const Terrain& terrain, const std::vector<DirectionField>& suns,
                              const RayParameters& parameters, const Progress& progress);

/// Returns `count` evenly spaced azimuths in degrees, starting at `first`.
std::vector<double> make_even_azimuths(int count, double first = 0);

}  // namespace thalweg
