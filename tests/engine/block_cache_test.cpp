#include "storage/block_cache.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace thalweg::testing {
namespace {

TEST(BlockCache, GivesTheSameResultAtAnyCapacity) {
  for (const std::size_t capacity_bytes : {0, 200, 100'000}) {
    std::vector<int> values(101);
    std::ranges::iota(values, 0);
    auto expected = values;
    BlockCache<int> cache({values.data(), values.size()}, capacity_bytes);
    cache.load(95, 110);
    cache.load(3, 40);
    for (std::size_t i = 0; i < values.size(); ++i) {
      cache[i * 37 % 101] += cache[i];
      expected[i * 37 % 101] += expected[i];
    }
    EXPECT_EQ(values[100] == expected[100], capacity_bytes == 0);
    cache.flush();
    EXPECT_EQ(values, expected);
  }
}

}  // namespace
}  // namespace thalweg::testing
