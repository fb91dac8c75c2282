// Measures cell updates per second of both water schemes, and compares them with the device's copy bandwidth.
//
//     bench_water [SIZE [STEPS]]

#include <chrono>
#include <cmath>
#include <iostream>
#include <string>

#include "algorithms/water/overland.hpp"
#include "algorithms/water/waves.hpp"
#include "harness.hpp"

namespace thalweg::testing {
namespace {

/// Returns the seconds per call of `work`: the median of five rounds, after a warm-up round.
double time_per_call(int repeat_count, const std::function<void()>& work) {
  std::vector<double> round_seconds;
  for (int round = 0; round < 6; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeat_count; ++i) work();
    get_test_device().finish();
    if (round > 0)
      round_seconds.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return get_quantile(round_seconds, 0.5) / repeat_count;
}

void time_solvers(const std::vector<std::string>& arguments) {
  const int size = arguments.empty() ? 2048 : std::stoi(arguments[0]);
  const int step_count = arguments.size() < 2 ? 20 : std::stoi(arguments[1]);
  const auto hills = make_terrain(size, size, [](int x, int y) {
    return 10 * std::sin(0.021F * static_cast<float>(x)) * std::sin(0.017F * static_cast<float>(y)) +
           0.03 * sample_white_noise(1, x, y);
  });
  const auto cell_count = static_cast<double>(hills.context.shape().cell_count());
  const auto copy = hills.context.make_grid<float>();
  const double bandwidth = 2.0 * static_cast<double>(copy.bytes()) /
                           time_per_call(step_count, [&] { copy.copy_from(hills.height); });
  std::cout.precision(4);
  std::cout << get_test_device().info().name << ", " << size << " x " << size << ", copying "
            << bandwidth / 1e9 << " GB/s\n";

  // `bytes` counts each grid that a step must read or write once.
  const auto time_steps = [&](const char* name, Solver& solver, double bytes) {
    const double rate = cell_count / time_per_call(step_count, [&] { solver.step(1e5); });
    std::cout << name << ": " << rate / 1e9 << " G cell updates/s; at " << bytes << " bytes each, "
              << 100 * rate * bytes / bandwidth << " % of that\n";
  };
  {
    // Every cell is wet, so that none is skipped.
    OverlandSolver overland(hills, {.rain = {TimeSeries(50e-3 / 3600)},
                                    .initial_depth = hills.context.make_grid(0.02F),
                                    .max_step_ratio = 1});
    time_steps("overland flow", overland, 112);
  }
  WaveSolver waves(hills, {.level = 20,
                           .initial_height = hills.height,
                           .friction = 2.4e-3,
                           .coriolis = std::vector(size, 1.2e-4F),
                           .wind = [](double) {
                             return std::array{1e-4, 1e-4};
                           }});
  time_steps("linear waves", waves, 32);
}

}  // namespace
}  // namespace thalweg::testing

int main(int argc, char** argv) {
  return thalweg::testing::run_benchmark(thalweg::testing::time_solvers, argc, argv);
}
