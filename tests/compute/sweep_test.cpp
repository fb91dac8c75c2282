// The storage of a sweep's transients on a CPU.
#include <gtest/gtest.h>

#include <cmath>

#include "algorithms/fields/tubes.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

constexpr int side = 1024;

/// Accumulates area on a new built-in device, whose budget leaves `spare_bytes_per_cell` beside the flow
/// field.
Accumulation accumulate_within(double spare_bytes_per_cell, const CellFunction& height) {
  const Device device(describe_builtin_device());
  const FlowField field =
      compute_drainage(prepare_surface(make_terrain(side, side, height, {}, device))).field;
  const std::size_t reserved_bytes = SIZE_MAX - device.page_pool()->get_unreserved_bytes();
  device.page_pool()->set_budget(reserved_bytes +
                                 static_cast<std::size_t>(spare_bytes_per_cell * side * side));
  return accumulate_area(field);
}

// The areas take 4 of these bytes, and all faces would take 16 more.
constexpr double small_budget_bytes_per_cell = 10;

TEST(Sweep, StoresFacesOnlyForUnfinishedBlocks) {
  for (const int sign : {1, -1}) {
    const auto accumulation =
        accumulate_within(small_budget_bytes_per_cell, [&](int, int y) { return 2000 + sign * y; });
    EXPECT_EQ(HostGrid(accumulation.area)(500, sign > 0 ? 0 : side - 1), side);
    EXPECT_EQ(accumulation.area_drained, side * side);
  }
}

TEST(Sweep, ThrowsIfItsUnfinishedBlocksExceedTheBudget) {
  // In either order of rows, every block waits for the last row.
  const auto opposed_slopes = [](int x, int y) {
    return 2000 + (x / 64 % 2 == 0 ? y : side - y) + 2000 * std::abs(x % 64 - 32);
  };
  EXPECT_THROW(accumulate_within(small_budget_bytes_per_cell, opposed_slopes), MemoryBudgetError);
  EXPECT_EQ(accumulate_within(32, opposed_slopes).area_drained, side * side);
}

}  // namespace
}  // namespace thalweg::testing
