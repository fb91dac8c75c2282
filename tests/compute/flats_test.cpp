#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "algorithms/drainage/descent.hpp"
#include "grid/neighbours.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

/// The distance of each FLAT cell that a plain breadth-first search reaches. A seed has distance 1.
std::vector<int> search_flats(const Shape& shape, const std::vector<std::uint8_t>& directions,
                              const std::function<bool(CellIndex, CellIndex)>& is_seed_neighbour) {
  std::vector<int> distances(directions.size());
  std::vector<CellIndex> queue;
  for (CellIndex cell = 0; cell < std::ssize(directions); ++cell) {
    for (int k = 0; k < 8 && directions[cell] == FLAT && distances[cell] == 0; ++k)
      distances[cell] = is_seed_neighbour(cell, get_neighbour_index(shape, cell, k)) ? 1 : 0;
    if (distances[cell] == 1) queue.push_back(cell);
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (int k = 0; k < 8; ++k) {
      const CellIndex neighbour = get_neighbour_index(shape, queue[i], k);
      if (directions[neighbour] != FLAT || distances[neighbour] != 0) continue;
      distances[neighbour] = distances[queue[i]] + 1;
      queue.push_back(neighbour);
    }
  }
  return distances;
}

// Narrow terraces are searched by scans, and wide ones mostly by the queue.
TEST(Flats, DrainDownThePotentialOfAPlainSearchAtAnyTerraceWidth) {
  for (const auto& [column_count, relief] : {std::pair(15, 8), {64, 40}, {95, 12}, {97, 3}}) {
    const auto terrain = make_terrain(column_count, 90, [&](int x, int y) {
      return std::round(relief * sample_fractal_noise(3, x, y, 64));
    });
    const Shape& shape = terrain.context.shape();
    Descent descent(prepare_surface(terrain, HoleTreatment::bridged, {.should_detect = false}));
    const auto before = descent.get_directions().read();
    descent.drain_open_flats(FLAT, ignore_progress);
    const auto after = descent.get_directions().read();
    const auto height = terrain.height.read();
    const auto exit_distances = search_flats(shape, before, [&](CellIndex cell, CellIndex neighbour) {
      return height[neighbour] == height[cell] && before[neighbour] != FLAT;
    });
    const auto higher_distances = search_flats(
        shape, before, [&](CellIndex cell, CellIndex neighbour) { return height[neighbour] > height[cell]; });
    const auto get_slope = [&](CellIndex cell, int k) {
      const CellIndex neighbour = get_neighbour_index(shape, cell, k);
      const int drop = 2 * (exit_distances[cell] - exit_distances[neighbour]) -
                       (higher_distances[cell] - higher_distances[neighbour]);
      return height[neighbour] != height[cell] ? 0 : drop / (k % 2 == 1 ? std::numbers::sqrt2 : 1);
    };

    EXPECT_GT(std::ranges::max(exit_distances), 3);
    for (CellIndex cell = 0; cell < std::ssize(before); ++cell) {
      if (exit_distances[cell] == 0) {
        ASSERT_EQ(after[cell], before[cell]);
        continue;
      }
      ASSERT_LT(after[cell], FLAT);
      const CellIndex receiver = get_neighbour_index(shape, cell, after[cell]);
      ASSERT_EQ(height[receiver], height[cell]);
      ASSERT_EQ(before[receiver] != FLAT, exit_distances[cell] == 1);
      for (int k = 0; k < 8 && exit_distances[cell] > 1; ++k)
        ASSERT_LE(get_slope(cell, k), get_slope(cell, after[cell]));
    }
  }
}

}  // namespace
}  // namespace thalweg::testing
