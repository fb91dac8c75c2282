#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include "algorithms/drainage/flow.h"
#include "algorithms/fields/tubes.hpp"
#include "grid/neighbours.hpp"
#include "support/landforms.hpp"

namespace thalweg::testing {
namespace {

/// Returns a surface whose only water bodies are the patches where `is_water(x, y)` is not 0.
Surface make_surface_with_water(const Terrain& terrain, WaterKind kind, const CellFunction& is_water) {
  const GridContext& context = terrain.context;
  const Shape& shape = context.shape();
  Surface surface = prepare_surface(terrain);
  const auto height = surface.height.map_for_reading();
  const auto cover = surface.cover.map_for_update();
  std::ranges::replace(cover, std::uint8_t{COVER_WATER}, std::uint8_t{COVER_LAND});
  surface.water = {context.make_vector<WaterBody>(), find_patches(context, [&](CellIndex cell) {
                     return !std::isnan(height[cell]) && cover[cell] != COVER_HOLE &&
                            is_water(shape.get_x(cell), shape.get_y(cell)) != 0;
                   })};
  std::map<std::uint32_t, std::uint32_t> body_indices;
  for (PatchRun& run : surface.water.runs) {
    run.patch = body_indices.emplace(run.patch, body_indices.size()).first->second;
    std::ranges::fill(cover.subspan(shape.get_index(run.first, run.y), run.last - run.first), COVER_WATER);
  }
  surface.water.bodies.resize(body_indices.size(), {.kind = kind});
  return surface;
}

/// The cells from (x, y) along the main outflow, to the end of the flow.
std::vector<std::pair<int, int>> trace_main_outflow(const HostGrid<std::uint8_t>& outflow, int x, int y) {
  std::vector<std::pair<int, int>> path;
  while (x >= 0 && y >= 0 && x < outflow.column_count && y < outflow.row_count) {
    path.emplace_back(x, y);
    const int k = outflow(x, y);
    if (k >= FLAT) break;
    x += step_x[k];
    y += step_y[k];
  }
  return path;
}

TEST(WaterRouting, ArbitraryBodiesHaveOneExitAndMakeNoCycle) {
  for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Terrain terrain = make_random_terrain(seed, 48);
    const Shape& shape = terrain.context.shape();
    const Surface surface = make_surface_with_water(
        terrain, seed % 2 == 0 ? WaterKind::lake : WaterKind::river,
        [&](int x, int y) { return sample_fractal_noise(seed + 5000, x, y, 4 + seed % 16) < 0.45; });
    const auto drainage =
        compute_drainage(surface, {.keep_deeper_than = seed % 5 == 0 ? std::optional(0.8) : std::nullopt});
    const auto accumulation = accumulate_area(drainage.field);  // This throws if the flow has a cycle.
    EXPECT_NEAR(accumulation.area_drained, accumulation.area_total, 1e-9 * accumulation.area_total);

    const HostGrid outflow(accumulation.main_outflow);
    const HostGrid receivers(drainage.field.receivers);
    const HostGrid level(drainage.level);
    std::vector<int> exit_counts(surface.water.bodies.size());
    for (int y = 0; y < shape.row_count; ++y) {
      for (int x = 0; x < shape.column_count; ++x) {
        for (int k = 0; k < 8; ++k)
          ASSERT_TRUE((receivers(x, y) >> k & 1) == 0 || level(x + step_x[k], y + step_y[k]) <= level(x, y));
        const int id = surface.water.find_id(x, y);
        const int k = outflow(x, y);
        if (id > 0 && (k >= FLAT || surface.water.find_id(x + step_x[k], y + step_y[k]) != id))
          ++exit_counts[id - 1];
      }
    }
    EXPECT_EQ(exit_counts, std::vector(exit_counts.size(), 1));
  }
}

TEST(WaterRouting, SteppedRiverHasOneCentrelineAtAnyAngle) {
  constexpr int size = 160;
  constexpr double half_width = 12;
  for (const double angle : {0.0, 0.2, 0.5}) {
    SCOPED_TRACE(angle);
    const auto get_across = [&](int x, int y) {
      return (x - 79.5) * std::cos(angle) - (y - 79.5) * std::sin(angle);
    };
    const auto get_along = [&](int x, int y) {
      return (x - 79.5) * std::sin(angle) + (y - 79.5) * std::cos(angle);
    };
    const auto terrain = make_terrain(size, size, [&](int x, int y) {
      return 100 - 0.3 * std::floor(get_along(x, y) / 40) +
             std::max(std::abs(get_across(x, y)) - half_width, 0.0);
    });
    const auto is_water = [&](int x, int y) { return std::abs(get_across(x, y)) <= half_width; };
    const HostGrid outflow(
        accumulate_area(compute_drainage(make_surface_with_water(terrain, WaterKind::river, is_water)).field)
            .main_outflow);
    const auto centreline = trace_main_outflow(outflow, static_cast<int>(80 - 60 * std::tan(angle)), 20);
    for (const auto& [x, y] : centreline)
      EXPECT_TRUE(y > size - 2 * half_width || std::abs(get_across(x, y)) < 1.5) << x << ", " << y;
    EXPECT_EQ(centreline.back().second, size - 1);
    EXPECT_LT(std::abs(get_across(centreline.back().first, size - 1)), 3);

    const std::set centreline_cells(centreline.begin(), centreline.end());
    for (int y = 40; y < 120; ++y) {
      for (int x = 0; x < size; ++x) {
        if (!is_water(x, y)) continue;
        const auto path = trace_main_outflow(outflow, x, y);
        const auto junction =
            std::ranges::find_if(path, [&](auto cell) { return centreline_cells.contains(cell); });
        ASSERT_NE(junction, path.end());
        ASSERT_LT(std::abs(get_along(junction->first, junction->second) - get_along(x, y)), half_width);
      }
    }
  }
}

TEST(WaterRouting, DiagonalRiverKeepsItsAreaInOneLine) {
  for (const double offset : {0.0, 0.5}) {
    for (const double slope : {1.0, 0.9, 0.6}) {
      SCOPED_TRACE(slope + 10 * offset);
      const auto get_bank_distance = [&](int x, int y) {
        return std::abs(x - 20 - offset - slope * y) - 10.2;
      };
      const auto terrain = make_terrain(200, 160, [&](int x, int y) {
        return 100 - 0.1 * std::floor(y / 40.0) + std::max(get_bank_distance(x, y), 0.0);
      });
      const auto surface = make_surface_with_water(
          terrain, WaterKind::river, [&](int x, int y) { return get_bank_distance(x, y) <= 0; });
      const HostGrid area(accumulate_area(compute_drainage(surface).field).area);
      // The greatest area in each row grows downstream, by no more than the land beside a few rows.
      const auto get_max_area = [&](int y) { return std::ranges::max(std::span(&area(0, y), 200)); };
      for (int y = 40; y < 140; ++y) {
        ASSERT_GE(get_max_area(y), get_max_area(y - 1)) << y;
        ASSERT_LT(get_max_area(y) - get_max_area(y - 1), 5 * 200) << y;
      }
    }
  }
}

TEST(WaterRouting, ClosedLakeEndsInOneSinkAtItsCentre) {
  const auto get_radius = [](int x, int y) { return std::hypot(x - 30, y - 25); };
  const auto terrain = make_terrain(64, 56, [&](int x, int y) { return std::max(get_radius(x, y), 15.0); });
  const auto surface =
      make_surface_with_water(terrain, WaterKind::lake, [&](int x, int y) { return get_radius(x, y) <= 15; });
  const auto accumulation = accumulate_area(compute_drainage(surface, {.keep_deeper_than = 1}).field);
  const HostGrid outflow(accumulation.main_outflow);
  EXPECT_EQ(std::ranges::count(outflow.values, SINK), 1);
  EXPECT_EQ(outflow(30, 25), SINK);
  EXPECT_FLOAT_EQ(HostGrid(accumulation.area)(30, 25), 64 * 56);
}

TEST(WaterRouting, FlippedAndTransposedLakesHaveTheSamePaths) {
  constexpr int size = 96;
  const auto compute_water_area = [&](bool is_flipped, bool is_transposed) {
    const auto get_height = [&](int x, int y) {
      if (is_transposed) std::swap(x, y);
      if (is_flipped) x = size - 1 - x;
      return std::max(20 * sample_fractal_noise(3, x, y, 32) + 0.01 * x + 0.02 * y, 11.0);
    };
    const auto surface = make_surface_with_water(make_terrain(size, size, get_height), WaterKind::lake,
                                                 [&](int x, int y) { return get_height(x, y) == 11; });
    const HostGrid area(accumulate_area(compute_drainage(surface).field).area);
    std::vector<float> water_area;
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const int column = is_flipped ? size - 1 - x : x;
        const auto [grid_x, grid_y] = is_transposed ? std::pair(y, column) : std::pair(column, y);
        if (surface.water.find_id(grid_x, grid_y) > 0) water_area.push_back(area(grid_x, grid_y));
      }
    }
    return water_area;
  };
  const auto expected = compute_water_area(false, false);
  ASSERT_GT(expected.size(), 1000);
  for (const auto& actual : {compute_water_area(true, false), compute_water_area(true, true)}) {
    ASSERT_EQ(actual.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-3 * expected[i]);
  }
}

}  // namespace
}  // namespace thalweg::testing
