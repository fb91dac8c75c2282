// Times the tracer without file I/O: on its queue, and with one worker per seed.
//
//     bench_streamlines SIZE [HEIGHTS COLUMNS]
//
// The terrain is SIZE x SIZE filled cells of 1 m. It is fractal, or else the raw float32 rows in HEIGHTS,
// mirror-tiled and tilted by 6 % and 4 %. With a SIZE of 0, those rows are used unchanged.

#include <cmath>
#include <numeric>

#include "algorithms/streamlines/seeding.hpp"
#include "algorithms/streamlines/traced_fields.hpp"
#include "harness.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

Terrain load_raw_terrain(const std::vector<std::string>& arguments) {
  const int size = arguments.empty() ? 512 : std::stoi(arguments[0]);
  if (arguments.size() < 2) {
    return make_terrain(size, size, [](int x, int y) { return 150 * sample_fractal_noise(1, x, y, 512); });
  }
  const MirroredHeights heights(arguments[1], std::stoi(arguments.at(2)));
  if (size == 0) return make_terrain(heights.column_count(), heights.row_count(), heights);
  return make_terrain(size, size, [&](int x, int y) { return heights(x, y) + 0.06 * x + 0.04 * y; });
}

/// Times 9 jittered particles per cell, of up to 1000 m, including allocating and clearing the sums.
void time_fields(const TracingField& tracing_field, const std::string& name, const QueueSchedule& schedule) {
  const TracingSettings settings{.jitter = 0.3, .max_length = 1000, .schedule = schedule};
  const HostGrid area(trace_fields(tracing_field, settings).area);
  const double visit_count =
      settings.seeds_per_cell * std::accumulate(area.values.begin(), area.values.end(), 0.0);
  const double seconds = measure_min_seconds([&] {
    trace_fields(tracing_field, settings);
    get_test_device().finish();
  });
  std::cout << "fields, " << name << ": " << seconds << " s, " << visit_count << " cells crossed\n";
}

/// Times the measuring pass for a million lines from a seed grid.
void time_lines(const TracingField& tracing_field, const std::string& name, const QueueSchedule& schedule) {
  const Shape& shape = tracing_field.height.shape();
  const SeedGrid grid(shape, {}, std::sqrt(static_cast<double>(shape.cell_count())) / 1000);
  std::vector<LinePoint> seeds(static_cast<std::size_t>(grid.count()));
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = grid[i];
  const double seconds =
      measure_min_seconds([&] { return Lines(tracing_field, {}, seeds, {.schedule = schedule}); });
  std::cout << seeds.size() << " lines, " << name << ": " << seconds << " s\n";
}

void time_tracing(const std::vector<std::string>& arguments) {
  const Terrain raw = load_raw_terrain(arguments);
  const Terrain filled{raw.context,
                       compute_drainage(prepare_surface(raw), {.cuts = {.bank_width = 0}}).level};
  const TracingField tracing_field = TracingField::make_downhill(compute_drainage(prepare_surface(filled)));
  const Shape& shape = raw.context.shape();
  std::cout << get_test_device().info().name << ", " << shape.column_count << " x " << shape.row_count
            << '\n';

  QueueSchedule schedule = get_tracing_schedule(get_test_device());
  time_fields(tracing_field, "queue", schedule);
  // On a CPU, a worker's table is too large to allocate for every seed.
  if (!get_test_device().is_cpu()) {
    schedule.worker_per_seed = true;
    time_fields(tracing_field, "a work-group for each bundle", schedule);
  }
  time_lines(tracing_field, "queue", {});
  time_lines(tracing_field, "a work-item for each seed", {.worker_per_seed = true});
}

}  // namespace
}  // namespace thalweg::testing

int main(int argc, char** argv) {
  return thalweg::testing::run_benchmark(thalweg::testing::time_tracing, argc, argv);
}
