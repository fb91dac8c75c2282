#include "execution/queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/terrains.hpp"
#include "support/test_selection.hpp"
#include "thalweg/error.hpp"

namespace thalweg::testing {
namespace {

std::vector<std::uint32_t> count_steps_on_queue(std::size_t seed_count, const QueueSchedule& schedule,
                                                const Progress& progress = ignore_progress) {
  const Buffer<std::uint32_t> steps(get_test_device(), seed_count);
  steps.fill(0);
  Queue(get_test_device(), seed_count, schedule)
      .run(get_test_device().load_kernel("collatz.cl", "count_collatz_steps"), progress, steps);
  return steps.read();
}

std::vector<std::uint32_t> count_steps_on_host(std::size_t seed_count) {
  std::vector<std::uint32_t> steps(seed_count);
  for (std::size_t seed = 0; seed < seed_count; ++seed) {
    for (auto value = seed; value > 1; value = value % 2 == 1 ? 3 * value + 1 : value / 2) ++steps[seed];
  }
  return steps;
}

LABELLED_TEST(oclgrind, Queue, ResumesParticlesFromSavedStates) {
  EXPECT_EQ(count_steps_on_queue(30, {.worker_count = 3, .max_step_count = 20}), count_steps_on_host(30));
}

TEST(Queue, EverySeedRunsOnceUnderAnySchedule) {
  for (const std::size_t seed_count : {0, 1, 5001}) {
    for (const auto& schedule :
         {QueueSchedule{}, QueueSchedule{.worker_count = 700, .seeds_per_batch = 13, .max_step_count = 3},
          QueueSchedule{.worker_count = 1}, QueueSchedule{.worker_per_seed = true}}) {
      EXPECT_EQ(count_steps_on_queue(seed_count, schedule), count_steps_on_host(seed_count));
    }
  }
}

TEST(Queue, ProgressIncreasesToOne) {
  std::vector<double> fractions;
  count_steps_on_queue(5000, {.worker_count = 64, .max_step_count = 100},
                       [&](double fraction) { fractions.push_back(fraction); });
  EXPECT_GT(fractions.size(), 50);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
}

TEST(Queue, ProgressCanCancel) {
  EXPECT_THROW(count_steps_on_queue(5000, {}, [](double /*fraction*/) { throw Cancelled(); }), Cancelled);
}

}  // namespace
}  // namespace thalweg::testing
