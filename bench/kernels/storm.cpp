// Times a storm of 50 mm/h for 30 minutes with local time steps and with one global step, and compares their
// floods. It writes the heights to OUTPUT, for a peer.
//
//     bench_storm [SIZE [HEIGHTS COLUMNS [OUTPUT]]]

#include <format>
#include <map>

#include "algorithms/water/overland.hpp"
#include "harness.hpp"

namespace thalweg::testing {
namespace {

/// Prints each kernel's time in the minute that follows.
void profile_kernels(OverlandSolver& solver) {
  std::map<std::string, double> kernel_seconds;
  get_test_device().set_profiler([&](const std::string& kernel, std::chrono::duration<double> duration,
                                     std::size_t) { kernel_seconds[kernel] += duration.count(); });
  const std::int64_t first_step = solver.get_step_count();
  solver.run(solver.get_time() + 60);
  get_test_device().set_profiler({});
  for (const auto& [kernel, seconds] : kernel_seconds)
    std::cout << std::format("  {}: {:.0f} µs a step\n", kernel,
                             1e6 * seconds / static_cast<double>(solver.get_step_count() - first_step));
}

HostGrid<float> time_storm(const Terrain& terrain, int max_step_ratio) {
  const OverlandInputs storm{.rain = {TimeSeries(50e-3 / 3600)}, .max_step_ratio = max_step_ratio};
  OverlandSolver solver(terrain, storm);
  const auto start = std::chrono::steady_clock::now();
  solver.run(1800);
  HostGrid depths(solver.get_max_level());
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << std::format("{}: {:.2f} s, {} steps, {} cells over 5 cm\n",
                           max_step_ratio > 1 ? "Local steps" : "A global step", seconds.count(),
                           solver.get_step_count(),
                           std::ranges::count_if(depths.values, [](float depth) { return depth > 0.05F; }));
  profile_kernels(solver);
  return depths;
}

void compare_storms(const std::vector<std::string>& arguments) {
  const Terrain terrain = make_benchmark_terrain(arguments);
  if (arguments.size() > 3) {
    const auto heights = HostGrid(terrain.height).values;
    std::ofstream(arguments[3], std::ios::binary)
        .write(reinterpret_cast<const char*>(heights.data()),
               std::ssize(heights) * std::streamsize{sizeof(float)});
  }
  std::cout << get_test_device().info().name << '\n';
  const auto local = time_storm(terrain, OverlandInputs{}.max_step_ratio);
  const auto global = time_storm(terrain, 1);
  const auto count_flooded = [&](const auto& combine) {
    return sum_cells(terrain.context.shape(),
                     [&](int x, int y) { return combine(local(x, y), global(x, y)) > 0.05F; });
  };
  std::cout << std::format("Intersection over union: {:.4f}\n",
                           count_flooded(std::ranges::min) / count_flooded(std::ranges::max));
}

}  // namespace
}  // namespace thalweg::testing

int main(int argc, char** argv) {
  return thalweg::testing::run_benchmark(thalweg::testing::compare_storms, argc, argv);
}
