#include <gtest/gtest.h>

#include <list>
#include <numeric>
#include <random>

#include "support/terrains.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

// A GPU transfers such a buffer in chunks of 16 MiB.
LABELLED_TEST(slow, Buffer, LargeTransfersKeepEveryElementAtAnyOffset) {
  constexpr std::size_t count = 9'000'001;
  constexpr std::size_t offset = 12'345;
  std::vector<std::uint32_t> expected(count, 7);
  std::iota(expected.begin() + offset, expected.end(), 0);
  const Buffer<std::uint32_t> buffer(get_test_device(), count);
  buffer.fill(7);
  buffer.write(std::span(expected).subspan(offset), offset);
  buffer.map_for_update()[count - 1] = expected.back() = 42;
  EXPECT_TRUE(buffer.read() == expected);

  std::vector<std::uint32_t> tail(count - 3);
  buffer.read(tail, 3);
  expected.erase(expected.begin(), expected.begin() + 3);
  EXPECT_TRUE(tail == expected);
}

TEST(Buffer, ReusedPagesBelongToOneBufferAtATime) {
  constexpr std::size_t page_element_count = huge_page_bytes / sizeof(int);
  std::mt19937 random(1);
  std::list<std::pair<Buffer<int>, int>> buffers;
  for (int id = 0; id < 40; ++id) {
    if (buffers.size() == 5) buffers.erase(std::next(buffers.begin(), static_cast<int>(random() % 5)));
    const Buffer<int> created(get_test_device(), (2 + random() % 3) * page_element_count + random() % 2);
    created.fill(id);
    buffers.emplace_back(created, id);
    for (const auto& [buffer, expected] : buffers) {
      for (std::size_t i = 0; i < buffer.size(); i += page_element_count)
        ASSERT_EQ(buffer.read_element(i), expected);
    }
  }
}

}  // namespace
}  // namespace thalweg::testing
