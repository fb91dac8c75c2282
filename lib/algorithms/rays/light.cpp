#include "algorithms/rays/light.hpp"

namespace thalweg {
namespace {

// The angle in degrees by which a ray may deviate to share its neighbours' geometry. The sun's radius is
// 0.27°.
constexpr double horizon_tolerance = 0.03;
constexpr double sun_tolerance = 0.2;

}  // namespace

std::vector<double> make_even_azimuths(int count, double first) {
  std::vector<double> azimuths(count);
  for (int i = 0; i < count; ++i) azimuths[i] = first + 360.0 * i / count;
  return azimuths;
}

Grid<float> compute_sky_view(const Terrain& terrain, SkyViewKind kind, int azimuth_count,
                             const RayParameters& parameters, const Progress& progress) {
  std::vector<DirectionField> directions;
  for (const double azimuth : make_even_azimuths(azimuth_count))
    directions.push_back(make_uniform_field({azimuth, 0}));
  const auto* measure =
      kind == SkyViewKind::radiative ? "measure_hidden_radiance" : "measure_hidden_solid_angle";
  return ParallelRays(terrain, parameters, measure, horizon_tolerance)
      .compute_mean(directions, 1, -1, progress);
}

void compute_horizons(const Terrain& terrain, const std::vector<double>& azimuths,
                      const RayParameters& parameters, const std::function<void(const Grid<float>&)>& consume,
                      const Progress& progress) {
  const ParallelRays rays(terrain, parameters, "measure_horizon_degrees", horizon_tolerance);
  for (double done = 0; const double azimuth : azimuths) {
    consume(rays.compute_mean({make_uniform_field({azimuth, 0})}, 0, 1, [&](double fraction) {
      progress((done + fraction) / static_cast<double>(azimuths.size()));
    }));
    ++done;
  }
}

Grid<float> compute_shadow(const Terrain& terrain, const DirectionField& sun, const RayParameters& parameters,
                           const Progress& progress) {
  return ParallelRays(terrain, parameters, "measure_direct_sun", sun_tolerance)
      .compute_mean({sun}, 1, -1, progress);
}

Grid<float> compute_sun_hours(const Terrain& terrain, const std::vector<DirectionField>& suns,
                              const RayParameters& parameters, const Progress& progress) {
  return ParallelRays(terrain, parameters, "measure_direct_sun", sun_tolerance)
      .compute_mean(suns, 0, 24, progress);
}

}  // namespace thalweg
