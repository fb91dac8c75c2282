#include <gtest/gtest.h>

#include <cmath>
#include <queue>

#include "algorithms/drainage/depression_hierarchy.hpp"
#include "algorithms/drainage/fill.hpp"
#include "algorithms/fields/fields.hpp"
#include "algorithms/fields/tubes.hpp"
#include "grid/neighbours.hpp"
#include "support/landforms.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

/// Returns the heights filled by a reference priority-flood that starts in the padding. Water passes through
/// enclosed nodata.
std::vector<float> run_priority_flood(const Terrain& terrain) {
  const Shape& shape = terrain.context.shape();
  auto level = terrain.height.read();
  std::vector<bool> is_visited(level.size());
  using QueueEntry = std::pair<float, CellIndex>;
  std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>> queue;
  queue.emplace(-HUGE_VALF, shape.get_index(-1, -1));
  while (!queue.empty()) {
    const auto [height, cell] = queue.top();
    queue.pop();
    for (int k = 0; k < 8; ++k) {
      const int x = shape.get_x(cell) + step_x[k];
      const int y = shape.get_y(cell) + step_y[k];
      if (x < -1 || y < -1 || x > shape.column_count || y > shape.row_count ||
          is_visited[shape.get_index(x, y)])
        continue;
      const CellIndex next = shape.get_index(x, y);
      is_visited[next] = true;
      if (level[next] < height) level[next] = height;
      queue.emplace(std::fmax(level[next], height), next);
    }
  }
  return level;
}

/// Checks that filling matches priority-flood, that flow never rises, and that all area reaches an outlet or
/// a sink.
void expect_valid_drainage(const Terrain& terrain, const DrainageSettings& settings = {}) {
  const Shape& shape = terrain.context.shape();
  const auto expected = run_priority_flood(terrain);
  const auto filled = fill_depressions(terrain.context, terrain.height).read();
  const auto drainage = compute_drainage(prepare_surface(terrain), settings);
  const auto accumulation = accumulate_area(drainage.field);  // This throws if the flow has a cycle.
  const auto level = drainage.level.read();
  const auto directions = accumulation.main_outflow.read();
  const auto receivers = drainage.field.receivers.read();
  const auto flows = drainage.field.flow.read();
  double expected_area = 0;
  std::size_t sink_count = 0;
  for (int y = 0; y < shape.row_count; ++y) {
    for (int x = 0; x < shape.column_count; ++x) {
      const CellIndex cell = shape.get_index(x, y);
      sink_count += directions[cell] == SINK ? 1 : 0;
      const bool has_data = (flows[cell] & HOLE_BIT) == 0 && directions[cell] != OUTSIDE;
      ASSERT_EQ(has_data, !std::isnan(expected[cell])) << x << ", " << y << ": flow " << flows[cell];
      if (!has_data) continue;
      expected_area += terrain.context.get_spacing(x, y).area;
      ASSERT_EQ(filled[cell], expected[cell]) << x << ", " << y;
      ASSERT_NE(directions[cell], FLAT) << x << ", " << y;
      for (int k = 0; k < 8; ++k) {
        ASSERT_TRUE((receivers[cell] >> k & 1) == 0 ||
                    level[get_neighbour_index(shape, cell, k)] <= level[cell]);
      }
    }
  }
  EXPECT_EQ(sink_count, drainage.kept_depression_count);
  EXPECT_NEAR(accumulation.area_drained, expected_area, 1e-9 * expected_area);
  EXPECT_NEAR(accumulation.area_total, expected_area, 1e-9 * expected_area);
}

LABELLED_TEST(slow, Drainage, RandomTerrainDrainsAndFillsLikePriorityFlood) {
  for (unsigned seed = 0; seed < 240 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_valid_drainage(make_random_terrain(seed, seed % 12 == 0 ? 300 : 40),
                          {.keep_deeper_than = seed % 7 == 0 ? std::optional(0.8) : std::nullopt,
                           .runoff_depth = seed % 3 == 0 ? std::optional(0.05) : std::nullopt});
  }
}

LABELLED_TEST(oclgrind, Drainage, DrainsTerrainThatSpansTwoBlocks) {
  const auto terrain = make_terrain(70, 9, [](int x, int y) {
    return sample_white_noise(1, x, y) < 0.03 ? NAN
                                              : std::round(8 * sample_fractal_noise(2, x, y, 8) + 0.05 * x);
  });
  expect_valid_drainage(terrain, {.runoff_depth = 0.01});
  EXPECT_GT(HostGrid(compute_mean_length(compute_drainage(prepare_surface(terrain)).field))(0, 0), 0);
}

TEST(Drainage, WorstCaseTerrainsDrain) {
  for (const auto& [name, height] : list_hard_terrains(260)) {
    SCOPED_TRACE(name);
    expect_valid_drainage(make_terrain(260, 260, height), {.runoff_depth = 1});
  }
}

HostGrid<float> compute_area(const Surface& surface, const DrainageSettings& settings = {}) {
  const auto field = compute_drainage(surface, settings).field;
  return HostGrid(mask_nodata(field, accumulate_area(field).area));
}

HostGrid<float> compute_area(int column_count, int row_count, const CellFunction& height,
                             const DrainageSettings& settings = {}) {
  return compute_area(prepare_surface(make_terrain(column_count, row_count, height)), settings);
}

TEST(Drainage, HolePassesFlowUnlessTreatedAsSink) {
  const auto terrain_with_hole =
      make_terrain(21, 21, [](int x, int y) { return x == 10 && y == 10 ? NAN : make_valley(21)(x, y); });
  const auto area = compute_area(prepare_surface(terrain_with_hole));
  EXPECT_NEAR(area(10, 20), compute_area(21, 21, make_valley(21))(10, 20) - 1, 0.01);
  EXPECT_TRUE(std::isnan(area(10, 10)));
  EXPECT_LT(compute_area(prepare_surface(terrain_with_hole, HoleTreatment::sink))(10, 20),
            0.6 * area(10, 20));
}

TEST(Drainage, HoleInPlaneDoesNotConcentrateFlow) {
  const auto area =
      compute_area(30, 30, [](int x, int y) { return x / 5 == 2 && y / 5 == 2 ? NAN : 99 - y; });
  EXPECT_FLOAT_EQ(area(12, 29), 25);
  EXPECT_FLOAT_EQ(area(15, 29), 30);
}

TEST(Drainage, AHighFlatInsideMillimetreWallsDrains) {
  const auto area = compute_area(2002, 5, [](int x, int y) {
    if (x == 2001 && y == 2) return 3999.999;
    return x % 2001 == 0 || y % 4 == 0 ? 4000.001 : 4000;
  });
  EXPECT_GE(area(2001, 2), 6000);
}

TEST(Drainage, AreaSumsStayExactAboveTwoToThe24) {
  // The last cells each add 1 m² to a sum above 2^24, where a float cannot represent every integer.
  const Shape shape(3, 40);
  std::vector spacings(40, Spacing{});
  spacings[0].area = 1e8;
  const GridContext context(get_test_device(), shape, spacings);
  const auto area =
      compute_area(prepare_surface({context, make_grid(context, [](int, int y) { return 99 - y; })}));
  EXPECT_EQ(area(1, 32), 1e8F + 32);
}

TEST(Drainage, AStreamCrossesABankAtItsValley) {
  // The bank's top is level, or lowest far from the valley.
  for (const double notch_depth : {0.0, 0.9}) {
    const auto height = [&](int x, int y) {
      const double ground_height = 0.1 * (40 - y) + (notch_depth > 0 ? 0.05 : 1) * std::abs(x - 20);
      return y >= 19 && y <= 21 ? std::max(ground_height, x == 35 ? 4 - notch_depth : 4) : ground_height;
    };
    const auto area = compute_area(41, 41, height);
    for (int y = 19; y <= 21; ++y) EXPECT_GT(area(20, y), 600) << notch_depth;
  }
}

TEST(Drainage, StreamFollowsItsBedUnderConsecutiveBridges) {
  // The first pond is deepest 70 m above its bridge, and overflows its left bank. The second pond has a
  // higher level.
  const auto height = [](int x, int y) {
    if (x < 9 || x > 11)
      return x == 12 && y == 50 ? 1.5 : x > 12 ? 1.4 - 0.01 * x : x < 9 ? 2.9 + 0.001 * x : 3;
    if (y == 0 || y / 3 == 30 || y / 3 == 50) return 2.5;
    return y == 20 ? 0.1 : (y > 152 ? -1 : 0.3) - 0.002 * y + 0.05 * (y % 2) + 0.01 * std::abs(x - 10);
  };
  const auto area = compute_area(30, 180, height);
  for (const int y : {100, 170}) EXPECT_GT(area(9, y) + area(10, y) + area(11, y), 3 * (y - 2)) << y;
}

TEST(Drainage, OnlyDeepDepressionsAreKept) {
  const auto terrain = make_terrain(60, 31, [](int x, int y) {
    return 50 - 0.01 * x - std::max(0.0, 10.1 - std::hypot(x - 15, y - 15)) - (x == 45 && y == 5 ? 0.06 : 0);
  });
  const auto drainage = compute_drainage(prepare_surface(terrain), {.keep_deeper_than = 1});
  EXPECT_EQ(drainage.kept_depression_count, 1);
  const HostGrid directions(accumulate_area(drainage.field).main_outflow);
  EXPECT_EQ(directions(15, 15), SINK);
  EXPECT_LT(directions(45, 5), 8);
  EXPECT_EQ(compute_drainage(prepare_surface(terrain)).kept_depression_count, 0);
}

TEST(Drainage, NestedDepressionsHaveTheVolumesOfTheirPonds) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const auto terrain = make_terrain(
        90, 70,
        [&](int x, int y) {
          return 50 + 20 * sample_fractal_noise(seed, x, y, 16) + sample_white_noise(seed, x, y);
        },
        make_rectangular_spacing(2, 3));
    const Surface surface = prepare_surface(terrain);
    const auto depressions = find_depressions(Descent(surface), {}, ignore_progress);
    const HostGrid filled(fill_basins(surface, depressions));
    const HostGrid height(surface.height);
    double expected_volume = 0;
    for (std::size_t i = 0; i < filled.values.size(); ++i)
      expected_volume += 6.0 * (filled.values[i] - height.values[i]);
    double volume = 0;
    for (const auto& depression : measure_depressions(surface, depressions, 0).nodes) {
      EXPECT_LE(depression.flooded_area, depression.catchment_area);
      if (depression.parent == 0) volume += depression.volume;
    }
    EXPECT_NEAR(volume, expected_volume, 1e-5 * expected_volume) << seed;
  }
}

TEST(Drainage, BreachingLeavesTheSurfaceUnchanged) {
  const Surface surface = prepare_surface(make_terrain(60, 120, [](int x, int y) {
    return 0.3 * std::abs(x - 30) - 0.02 * y + (std::abs(y - 60) < 3 ? 4 : 0);
  }));
  const HostGrid original(surface.height);
  const Drainage drainage = compute_drainage(surface, {.cuts = {.bank_width = 30}});
  ASSERT_EQ(drainage.cuts.breaches.size(), 1);
  EXPECT_LT(HostGrid(drainage.level)(30, 60), original(30, 60) - 3);
  EXPECT_EQ(HostGrid(surface.height).values, original.values);
}

TEST(Drainage, SeaIsAnOutletButAContourAtZeroIsLand) {
  const auto coast = compute_area(20, 9, [](int x, int) { return std::max(10 - x, 0); });
  EXPECT_FLOAT_EQ(coast(10, 4), 11);
  EXPECT_FLOAT_EQ(coast(11, 4), 1);
  EXPECT_FLOAT_EQ(compute_area(20, 9, [](int x, int) { return 10 - x; })(19, 4), 20);
}

TEST(Drainage, RepeatedRunsAreBitIdentical) {
  const auto surface = prepare_surface(make_terrain(
      400, 300, [](int x, int y) { return std::round(200 * sample_fractal_noise(5, x, y, 64)) / 10; }));
  const auto expected = compute_area(surface).values;
  for (int repetition = 0; repetition < 3; ++repetition) EXPECT_EQ(compute_area(surface).values, expected);
}

LABELLED_TEST(slow, Drainage, DevicesAgree) {
  const auto all_devices = devices();
  if (all_devices.size() < 2) GTEST_SKIP() << skip_reason::one_device;
  std::vector<std::vector<float>> results;
  for (const auto& info : all_devices) {
    const auto height = [](int x, int y) {
      return 60 * sample_fractal_noise(3, x, y, 256) + 0.05 * sample_white_noise(4, x, y);
    };
    const auto field = compute_drainage(prepare_surface(make_terrain(
                                            737, 953, height, make_rectangular_spacing(2, 3), Device(info))))
                           .field;
    results.push_back(
        HostGrid(multiply_grids(field.context, compute_specific_area(field, accumulate_area(field).area),
                                compute_mean_length(field)))
            .values);
    std::size_t close_count = 0;
    for (std::size_t i = 0; i < results[0].size(); ++i) {
      close_count += std::abs(results.back()[i] - results[0][i]) <= 1e-4 * results[0][i] ? 1 : 0;
    }
    EXPECT_GE(close_count, results[0].size() * 999 / 1000) << info.name;
  }
}

}  // namespace
}  // namespace thalweg::testing
