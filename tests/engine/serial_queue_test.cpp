#include "platform/serial_queue.hpp"

#include <gtest/gtest.h>

#include <future>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "thalweg/error.hpp"

namespace thalweg::testing {
namespace {

void ignore_heartbeat() {}

TEST(SerialQueue, RunsTasksInOrderAndInTheBackgroundOnlyWithACapacity) {
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  for (const std::size_t capacity : {0, 50}) {
    SerialQueue queue;
    queue.set_capacity(capacity);
    std::vector<int> order;
    std::thread::id thread_id;
    for (const int i : expected) {
      queue.push(
          [&, i] {
            order.push_back(i);
            thread_id = std::this_thread::get_id();
          },
          10, ignore_heartbeat);
    }
    queue.wait(ignore_heartbeat);
    EXPECT_EQ(order, expected);
    EXPECT_EQ(thread_id == std::this_thread::get_id(), capacity == 0);
  }
}

TEST(SerialQueue, RethrowsAFailureAndDiscardsTheLaterTasks) {
  SerialQueue queue;
  queue.set_capacity(100);
  std::promise<void> release;
  bool has_run = false;
  queue.push(
      [released = release.get_future()] {
        released.wait();
        throw std::runtime_error("disk full");
      },
      1, ignore_heartbeat);
  queue.push([&] { has_run = true; }, 1, ignore_heartbeat);
  release.set_value();
  EXPECT_THROW(queue.wait(ignore_heartbeat), std::runtime_error);
  EXPECT_THROW(queue.push([&] { has_run = true; }, 1, ignore_heartbeat), std::runtime_error);
  EXPECT_FALSE(has_run);
}

TEST(SerialQueue, BlocksWhenFullUntilTheHeartbeatCancels) {
  SerialQueue queue;
  queue.set_capacity(100);
  std::promise<void> release;
  bool has_run = false;
  queue.push([released = release.get_future()] { released.wait(); }, 101, ignore_heartbeat);
  EXPECT_THROW(queue.push([&] { has_run = true; }, 1, [] { throw Cancelled(); }), Cancelled);
  release.set_value();
  queue.wait(ignore_heartbeat);
  EXPECT_FALSE(has_run);
}

}  // namespace
}  // namespace thalweg::testing
