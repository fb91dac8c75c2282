// Times the ray products without files.
//
//     bench_rays SIZE [HEIGHTS COLUMNS]
//
// The terrain is SIZE x SIZE cells of 1 m. It is fractal, or else the raw float32 rows in HEIGHTS,
// mirror-tiled and, if SIZE is larger than they are, given the tilt and noise of the benchmark DEM.

#include <numeric>

#include "algorithms/rays/light.hpp"
#include "algorithms/rays/viewshed.hpp"
#include "harness.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

/// Prints the minimum time of three runs, after a warm-up that compiles the kernels, and the result's mean as
/// a checksum.
template <class Job>
void time_job(const std::string& name, const Job& job) {
  const HostGrid cells(job());
  const double seconds = measure_min_seconds(job);
  const double mean = std::accumulate(cells.values.begin(), cells.values.end(), 0.0) /
                      static_cast<double>(cells.values.size());
  std::cout << name << ": " << seconds << " s, mean " << mean << '\n';
}

void time_rays(const std::vector<std::string>& arguments) {
  const Terrain terrain = make_benchmark_terrain(arguments);
  const int size = terrain.context.shape().column_count;
  std::cout << get_test_device().info().name << ", " << size << " x " << size << '\n';

  time_job("sky view, 16 azimuths",
           [&] { return compute_sky_view(terrain, SkyViewKind::solid_angle, 16, {}, ignore_progress); });
  time_job("shadow, sun 20 degrees high", [&] {
    return compute_shadow(terrain, make_uniform_field({120, 20}), {}, ignore_progress);
  });
  std::vector<Observer> observers(100);
  for (int i = 0; auto& [x, y] : observers) {
    x = static_cast<int>(size * sample_white_noise(2, i, 0));
    y = static_cast<int>(size * sample_white_noise(2, i++, 1));
  }
  time_job("100 viewsheds", [&] { return compute_viewshed(terrain, observers, {}, {}, ignore_progress); });
  time_job("viewshed from 300 m up", [&] {
    return compute_viewshed(terrain, {{size / 2, size / 2}}, {.eye = 300}, {}, ignore_progress);
  });
}

}  // namespace
}  // namespace thalweg::testing

int main(int argc, char** argv) {
  return thalweg::testing::run_benchmark(thalweg::testing::time_rays, argc, argv);
}
