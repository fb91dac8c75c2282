// A tiled job must give bit-identical results to the same job in memory.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "algorithms/channels/heads.hpp"
#include "algorithms/channels/rasters.hpp"
#include "algorithms/drainage/fill.hpp"
#include "algorithms/fields/fields.hpp"
#include "algorithms/hillslopes/lengths.hpp"
#include "algorithms/hillslopes/outlines.hpp"
#include "algorithms/streamlines/lines.hpp"
#include "support/terrains.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

namespace fs = std::filesystem;

/// A mock cluster that runs the tasks in reverse order, discards their results, and then runs them again.
class RetryingCluster final : public Cluster {
 public:
  void run(const std::vector<fs::path>& tasks, const std::function<void()>& /*heartbeat*/) override {
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      serve_task(get_test_device(), *task);
      fs::remove(fs::path(*task) += ".result");
    }
    for (const auto& task : tasks) serve_task(get_test_device(), task);
  }
};

/// Tiles run on the test device, on a device that does not share host memory, or on RetryingCluster.
enum class ExecutionMode { local, copied_buffers, cluster };

struct TiledSetup {
  Device device;
  std::shared_ptr<const Tiling> tiling;
};

class TiledExecution : public ::testing::Test {
 protected:
  TiledExecution() { fs::create_directory(scratch_directory_); }
  ~TiledExecution() override { fs::remove_all(scratch_directory_); }
  void TearDown() override { EXPECT_TRUE(fs::is_empty(scratch_directory_)); }

  /// The scratch budget is one page, so that the pages of every vector and view are evicted repeatedly.
  [[nodiscard]] TiledSetup make_tiled_setup(int tile_row_count,
                                            ExecutionMode mode = ExecutionMode::local) const {
    DeviceInfo info = get_test_device().info();
    info.shares_host_memory = false;
    static const auto* const copying_device = new Device(info);
    return {
        (mode == ExecutionMode::copied_buffers ? *copying_device : get_test_device())
            .with_scratch(std::make_shared<Scratch>(scratch_directory_, 1)),
        std::make_shared<Tiling>(
            tile_row_count, mode == ExecutionMode::cluster ? std::make_shared<RetryingCluster>() : nullptr)};
  }

  /// The bytes of each result, by name.
  using Results = std::map<std::string, std::string>;

  template <class T>
  static std::string to_bytes(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
  }
  template <class T>
  static std::string to_bytes(const Grid<T>& grid) {
    return to_bytes(HostGrid(grid).values);
  }

  static Results compute_drainage_results(const Terrain& terrain, const DrainageSettings& settings = {}) {
    const Drainage drainage = compute_drainage(prepare_surface(terrain), settings);
    const Accumulation area = accumulate_area(drainage.field);
    EXPECT_EQ(area.area_drained, area.area_total);
    return {{"flow", to_bytes(drainage.field.flow)},
            {"level", to_bytes(drainage.level)},
            {"area", to_bytes(area.area)},
            {"counts", to_bytes(std::vector{drainage.depression_count, drainage.kept_depression_count,
                                            drainage.cuts.breaches.size()})}};
  }

  static Results compute_landscape_results(const Terrain& terrain) {
    const Surface surface = prepare_surface(terrain);
    const Drainage drainage = compute_drainage(surface);
    const FlowField& field = drainage.field;
    const Accumulation area = accumulate_area(field);
    const Network network = build_network(drainage, area, {find_by_incision(surface, area, 3).cells, 3});
    EXPECT_GT(network.reaches.size(), 5);
    const DrainageTargets targets = find_drainage_targets(field, network);
    const auto basins = draw_basins(field, network, targets);
    const auto ridges = mark_ridges(drainage, network, targets);
    Results results{{"filled", to_bytes(fill_depressions(terrain.context, terrain.height))},
                    {"mean length", to_bytes(compute_mean_length(field))},
                    {"dispersal", to_bytes(accumulate_area(compute_uphill_flow(surface)).area)},
                    {"edge inflow", to_bytes(compute_edge_inflow(drainage))},
                    {"links", to_bytes(draw_links(network, field))},
                    {"basins", to_bytes(basins)},
                    {"hand", to_bytes(compute_height_above_channel(drainage, network, targets))},
                    {"ridges", to_bytes(thin_lines(drainage, ridges))},
                    {"lengths", to_bytes(compute_hillslope_length(drainage, area, targets, ridges))}};
    for (const Catchment& catchment : measure_catchments(drainage, network, targets))
      results["catchments"] += to_bytes(std::vector{catchment.area});
    const Outlines outlines(field.context, basins, std::vector<std::int32_t>(network.reaches.size() + 1));
    for (int label = 1; label <= std::ssize(network.reaches); ++label) {
      for (const auto& polygon : outlines.get_outline(label))
        results["outlines"] += to_bytes(polygon.front());
    }
    std::vector<LinePoint> seeds;
    for (int y = 0; y < field.context.shape().row_count; y += 7) seeds.push_back({20.3 + y % 50, y + 0.6});
    Lines lines(TracingField::make_downhill(drainage), drainage.level.map_for_reading(), seeds, {});
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      if (lines.starts_on_land(i)) results["lines"] += to_bytes(lines.get_line(i).vertices);
    }
    return results;
  }

  template <class Compute>
  void expect_tiled_matches_in_memory(int column_count, int row_count, const CellFunction& height,
                                      const std::vector<TiledSetup>& setups, const Compute& compute) const {
    const Results expected = compute(make_terrain(column_count, row_count, height));
    for (std::size_t i = 0; i < setups.size(); ++i) {
      const Results actual =
          compute(make_terrain(column_count, row_count, height, {}, setups[i].device, setups[i].tiling));
      for (const auto& [name, value] : expected)
        EXPECT_TRUE(actual.at(name) == value) << name << ", setup " << i;
    }
  }

  void expect_tiled_drainage_matches(int column_count, int row_count, const CellFunction& height,
                                     const DrainageSettings& settings = {}) const {
    expect_tiled_matches_in_memory(
        column_count, row_count, height,
        {make_tiled_setup(128), make_tiled_setup(384, ExecutionMode::copied_buffers),
         make_tiled_setup(256, ExecutionMode::cluster)},
        [&](const Terrain& terrain) { return compute_drainage_results(terrain, settings); });
  }

 private:
  fs::path scratch_directory_ =
      fs::temp_directory_path() / ("thalweg-test-" + std::to_string(std::random_device{}()));
};

TEST_F(TiledExecution, MatchesForEveryProductOnRandomTerrainWithHolesAndASea) {
  const auto height = [](int x, int y) {
    if (sample_fractal_noise(3, x, y, 30) > 0.72) return double{NAN};
    return std::max(
        0.0, 30 * sample_fractal_noise(1, x, y, 90) + 0.05 * sample_white_noise(2, x, y) + 0.03 * y - 17);
  };
  expect_tiled_matches_in_memory(200, 650, height,
                                 {make_tiled_setup(128), make_tiled_setup(256, ExecutionMode::copied_buffers),
                                  make_tiled_setup(256, ExecutionMode::cluster), make_tiled_setup(768)},
                                 compute_landscape_results);
}

LABELLED_TEST_F(slow, TiledExecution, MatchesOnRandomTerracesWithDepressions) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const auto height = [&](int x, int y) {
      return std::round((3 + 9 * seed) * sample_fractal_noise(seed, x, y, 150));
    };
    expect_tiled_drainage_matches(
        140 + 30 * static_cast<int>(seed), 513, height,
        seed % 2 == 0 ? DrainageSettings{.runoff_depth = 0.01} : DrainageSettings{1.5});
  }
}

TEST_F(TiledExecution, MatchesOnWhiteNoise) {
  expect_tiled_drainage_matches(130, 520, [](int x, int y) { return sample_white_noise(5, x, y); });
}

TEST_F(TiledExecution, MatchesForABreachOnATileBoundary) {
  expect_tiled_drainage_matches(60, 520, [](int x, int y) {
    return 0.3 * std::abs(x - 30) - 0.02 * y + (std::abs(y - 256) < 6 || std::abs(y - 384) < 3 ? 4 : 0);
  });
}

/// Returns the height of a walled ditch that runs alternately south and north, and descends by
/// `drop_per_cell` metres per cell.
double get_serpentine_height(int x, int y, int row_count, double drop_per_cell) {
  const int segment = x / 4;
  const int segment_offset = segment % 2 == 0 ? y : row_count - 1 - y;
  const bool is_in_ditch =
      y > 0 && y < row_count - 1 && x > 0 &&
      (x % 4 == 1 || (x % 4 > 1 && segment_offset == row_count - 2) || (x % 4 == 0 && segment_offset == 1));
  return is_in_ditch ? 100 - drop_per_cell * (segment * row_count + segment_offset) : 200;
}

// The river needs more tile visits than a sweep has visit epochs.
LABELLED_TEST_F(slow, TiledExecution, MatchesForARiverThatCrossesTilesRepeatedly) {
  expect_tiled_drainage_matches(400, 515,
                                [](int x, int y) { return get_serpentine_height(x, y, 515, 0.001); },
                                {.cuts = {.bank_width = 0}});
}

TEST_F(TiledExecution, MatchesForAFlatAndALakeThatCrossTilesRepeatedly) {
  expect_tiled_drainage_matches(40, 515, [](int x, int y) { return get_serpentine_height(x, y, 515, 0); },
                                {.cuts = {.bank_width = 0}});
  expect_tiled_drainage_matches(40, 515,
                                [](int x, int y) { return get_serpentine_height(x, y, 515, -0.001); },
                                {.cuts = {.bank_width = 0}});
}

LABELLED_TEST_F(oclgrind, TiledExecution, MatchesOnTerracesAcrossOneTileBoundary) {
  expect_tiled_matches_in_memory(
      5, 140, [](int x, int y) { return std::round(4 * sample_fractal_noise(7, 9 * x, y, 40)); },
      {make_tiled_setup(128, ExecutionMode::copied_buffers)},
      [](const Terrain& terrain) { return compute_drainage_results(terrain); });
}

TEST_F(TiledExecution, SpillableVectorKeepsItsValuesWhenItSpills) {
  SpillableVector<std::int64_t> values(make_tiled_setup(128).device.get_host_allocator());
  constexpr std::int64_t value_count = 600000;
  for (std::int64_t i = 0; i < value_count; ++i) values.push_back(i);
  const auto copy = values;
  values.erase_if([](std::int64_t value) { return value < value_count - 2; });
  EXPECT_EQ(std::vector(values.begin(), values.end()), (std::vector{value_count - 2, value_count - 1}));
  EXPECT_EQ(std::accumulate(copy.begin(), copy.end(), std::int64_t{0}), value_count * (value_count - 1) / 2);
}

}  // namespace
}  // namespace thalweg::testing
