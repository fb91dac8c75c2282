// Times drainage, fields, channels and hillslopes without files, by stage and then by kernel.
//
//     bench_landscape SIZE [HEIGHTS COLUMNS [filled]]
//
// The terrain is SIZE x SIZE cells of 1 m. It is fractal, or else the raw float32 rows in HEIGHTS, made into
// the benchmark DEM; with `filled`, they are tilted by 6 % and 4 %, without noise, as for slm's timings.

#include <iomanip>
#include <map>

#include "algorithms/channels/heads.hpp"
#include "algorithms/drainage/fill.hpp"
#include "algorithms/hillslopes/lengths.hpp"
#include "harness.hpp"

namespace thalweg::testing {
namespace {

Terrain make_filled_terrain(int size, const MirroredHeights& heights) {
  const Terrain raw =
      make_terrain(size, size, [&](int x, int y) { return heights(x, y) + 0.06 * x + 0.04 * y; });
  return {raw.context, fill_depressions(raw.context, raw.height)};
}

/// Runs each stage with `run_stage(name, stage)`, which must return the stage's result.
template <class StageRunner>
void run_stages(const Terrain& terrain, const StageRunner& run_stage) {
  const auto surface = run_stage("surface", [&] { return prepare_surface(terrain); });
  const auto drainage = run_stage("drainage", [&] { return compute_drainage(surface); });
  const auto area = run_stage("area sweep", [&] { return accumulate_area(drainage.field); });
  run_stage("length sweep", [&] { return compute_mean_length(drainage.field); });
  const auto candidates = run_stage("heads", [&] { return find_by_incision(surface, area); });
  const auto network = run_stage("network", [&] {
    return build_network(drainage, area, {candidates.cells, 10, 10});
  });
  const auto targets =
      run_stage("target sweep", [&] { return find_drainage_targets(drainage.field, network); });
  run_stage("catchments", [&] { return measure_catchments(drainage, network, targets); });
  const auto ridges = run_stage("ridges", [&] { return mark_ridges(drainage, network, targets); });
  run_stage("hillslope sweep", [&] { return compute_hillslope_length(drainage, area, targets, ridges); });
}

void time_kernels(const Terrain& terrain) {
  const auto copy = terrain.context.make_grid<float>();
  const double bandwidth = 20.0 * static_cast<double>(copy.bytes()) / measure_min_seconds([&] {
                             for (int i = 0; i < 10; ++i) copy.copy_from(terrain.height);
                             get_test_device().finish();
                           });
  std::cout << "\nkernel, ms, its buffers' bytes a second as % of a copy's " << bandwidth / 1e9 << " GB/s\n";
  std::map<std::string, std::pair<double, double>> kernel_totals;
  get_test_device().set_profiler(
      [&](const std::string& name, std::chrono::duration<double> duration, std::size_t bytes) {
        auto& [total_seconds, total_bytes] = kernel_totals[name];
        total_seconds += duration.count();
        // All launches of a sweep together make one pass over its grids, so its bytes count once.
        total_bytes = (name.starts_with("sweep_") ? 0 : total_bytes) + static_cast<double>(bytes);
      });
  run_stages(terrain, [](const char* /*name*/, const auto& stage) { return stage(); });
  get_test_device().set_profiler({});
  for (const auto& [name, total] : kernel_totals) {
    std::cout << name << ", " << 1e3 * total.first << ", " << 100 * total.second / total.first / bandwidth
              << '\n';
  }
}

void time_landscape(const std::vector<std::string>& arguments) {
  const Terrain terrain = arguments.size() > 3 ? make_filled_terrain(std::stoi(arguments[0]),
                                                                     {arguments[1], std::stoi(arguments[2])})
                                               : make_benchmark_terrain(arguments);
  const Shape& shape = terrain.context.shape();
  std::cout << std::fixed << std::setprecision(1) << get_test_device().info().name << ", "
            << shape.column_count << " x " << shape.row_count << "\nstage, ms, M cells/s\n";
  run_stages(terrain, [&](const char* name, const auto& stage) {
    auto result = stage();
    get_test_device().finish();
    const double seconds = measure_min_seconds([&] {
      stage();
      get_test_device().finish();
    });
    std::cout << name << ", " << 1e3 * seconds << ", "
              << static_cast<double>(shape.cell_count()) / seconds / 1e6 << '\n';
    return result;
  });
  time_kernels(terrain);
}

}  // namespace
}  // namespace thalweg::testing

int main(int argc, char** argv) {
  return thalweg::testing::run_benchmark(thalweg::testing::time_landscape, argc, argv);
}
