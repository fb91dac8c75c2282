#include <gtest/gtest.h>

#include <cmath>

#include "grid/patches.hpp"
#include "support/terrains.hpp"
#include "thalweg/error.hpp"

namespace thalweg::testing {
namespace {

TEST(Grid, EveryCellHasEightNeighboursInStorage) {
  for (const int column_count : {1, 15, 16, 17, 32, 48, 129}) {
    const auto terrain = make_terrain(column_count, 3, [](int x, int y) { return x + 1000 * y; });
    const Shape& shape = terrain.context.shape();
    const auto height = terrain.height.read();
    for (int y = -1; y <= shape.row_count; ++y) {
      for (int x = -1; x <= shape.column_count; ++x) {
        const float value = height.at(shape.get_index(x, y));
        EXPECT_TRUE(shape.contains(x, y) ? value == static_cast<float>(x + 1000 * y) : std::isnan(value));
      }
    }
  }
}

TEST(Patches, RunsCoverExactlyTheMembersAtAnyWidth) {
  for (const int column_count : {1, 31, 32, 33, 64, 200}) {
    // Runs grow with the row, from one cell to more than two chunks.
    const auto is_member = [](int x, int y) { return (x + y) / (y + 1) % 2 == 0; };
    const auto terrain = make_terrain(column_count, 80, is_member);
    const Shape& shape = terrain.context.shape();
    const auto runs = find_patches(terrain.context, terrain.height.map_for_reading(),
                                   [](float value) { return value > 0; });
    std::int64_t cell_count = 0;
    for (const auto& [y, first, last, patch] : runs) {
      cell_count += last - first;
      EXPECT_TRUE(first == 0 || !is_member(first - 1, y));
      EXPECT_TRUE(last == column_count || !is_member(last, y));
      for (int x = first; x < last; ++x) EXPECT_TRUE(is_member(x, y));
    }
    EXPECT_EQ(cell_count, sum_cells(shape, is_member));
  }
}

TEST(Grid, OversizedAllocationThrowsDeviceError) {
  EXPECT_THROW(Buffer<float>(get_test_device(), std::size_t{1} << 37).fill(0), DeviceError);
}

}  // namespace
}  // namespace thalweg::testing
