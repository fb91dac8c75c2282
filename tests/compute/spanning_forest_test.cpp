#include "algorithms/drainage/spanning_forest.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "grid/patches.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

/// Compares with Kruskal's algorithm. Each pass is identified by its `x_sum`.
void expect_minimum_forest(std::vector<Pass> passes, std::size_t basin_count) {
  constexpr TieBreakOrder order{1, 0, 0, 1};
  const GridContext context = make_terrain(1, 1, [](int, int) { return 0; }).context;
  const DeviceList<Pass> list{{context.device(), passes}, static_cast<std::uint32_t>(passes.size())};
  std::vector<int> actual;
  for (const Pass& pass : find_spanning_forest(context, order, list, basin_count))
    actual.push_back(pass.x_sum);

  std::sort(passes.begin(), passes.end(),
            [&](const Pass& a, const Pass& b) { return is_lower_pass(a, b, order); });
  DisjointSets components(context.make_vector<std::uint32_t>(basin_count));
  std::vector<int> expected;
  for (const Pass& pass : passes) {
    if (components.find(pass.from) != components.find(pass.to)) expected.push_back(pass.x_sum);
    components.merge(pass.from, pass.to);
  }
  EXPECT_EQ(actual, expected);
}

TEST(SpanningForest, MatchesKruskalOnRandomGraphsWithTiesAndIsolatedBasins) {
  std::mt19937 random(7);
  for (const std::uint32_t basin_count : {2, 33, 20'000}) {
    for (const std::uint32_t height_count : {1, 5, 1 << 20}) {
      std::vector<Pass> passes(basin_count * 3 / 2);
      for (int i = 0; Pass & pass : passes) {
        const auto height = static_cast<float>(random() % height_count);
        const std::uint32_t from = random() % basin_count;
        const std::uint32_t to = (from + 1 + random() % (basin_count - 1)) % basin_count;
        // A `lower_height` above `height` is a penalty.
        pass = {height, height + static_cast<float>(random() % 3) - 1, from, to, i++, 0};
      }
      expect_minimum_forest(passes, basin_count);
    }
  }
}

TEST(SpanningForest, JoinsALongStaircaseInEitherDirection) {
  constexpr std::uint32_t step_count = 100'000;
  for (const float sign : {-1.0F, 1.0F}) {
    std::vector<Pass> passes;
    for (std::uint32_t i = 0; i < step_count; ++i)
      passes.push_back({sign * static_cast<float>(i), -1e6F, i, i + 1, static_cast<int>(i), 0});
    expect_minimum_forest(passes, step_count + 1);
  }
}

}  // namespace
}  // namespace thalweg::testing
