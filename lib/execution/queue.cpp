#include "execution/queue.hpp"

#include <algorithm>
#include <chrono>
#include <limits>

namespace thalweg {
namespace {

/// Far below a GPU watchdog's two seconds, and far above the overhead of a launch.
constexpr double target_launch_seconds = 0.04;
constexpr std::uint32_t first_launch_step_count = 16;

}  // namespace

std::uint32_t QueueSchedule::get_worker_count(const Device& device, std::uint64_t seed_count) const {
  // A GPU hides memory latency behind other workers; a CPU needs only enough to balance its threads.
  const std::uint32_t saturating_count = device.info().compute_units * (device.is_cpu() ? 4 : 1024);
  const std::uint32_t max_count =
      worker_per_seed ? std::numeric_limits<std::uint32_t>::max() : worker_count.value_or(saturating_count);
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(max_count, seed_count));
}

Queue::Queue(Device device, std::uint64_t seed_count, const QueueSchedule& schedule)
    : device_(std::move(device)), seed_count_(seed_count), schedule_(schedule) {}

void Queue::run_until_empty(const Progress& progress, const Launcher& launcher) const {
  if (seed_count_ == 0) return;
  const std::uint32_t worker_count = schedule_.get_worker_count(device_, seed_count_);
  const std::uint64_t default_batch_size =
      device_.is_cpu() ? std::clamp<std::uint64_t>(seed_count_ / worker_count / 16, 1, 1024) : 1;
  // QueueCounters::batch_count has 32 bits.
  const auto batch_size = static_cast<std::uint32_t>(std::max<std::uint64_t>(
      schedule_.seeds_per_batch.value_or(default_batch_size), (seed_count_ >> 31) + 1));
  const std::size_t item_count = std::size_t{worker_count} * schedule_.group_size;
  const Launch launch{{item_count, 1},
                      {device_.is_cpu() || schedule_.group_size > 1 ? schedule_.group_size : 128, 1},
                      schedule_.group_size == 1};
  const Buffer<QueueCounters> counters(device_, std::vector{QueueCounters{}});
  QueuePlan plan{seed_count_, worker_count, std::min(first_launch_step_count, schedule_.max_step_count),
                 batch_size, QUEUE_MEASURE};

  if (schedule_.worker_per_seed) {
    plan.max_step_count = std::numeric_limits<std::uint32_t>::max();
    plan.mode = QUEUE_WORKER_PER_SEED;
    launcher(launch, plan, counters, {});
    device_.finish();
    progress(1);
    return;
  }

  // Only the device's compiler knows the size of a particle.
  launcher(launch, plan, counters, {});
  const RawBuffer saved_states(device_, item_count * counters.read_element(0).worker_state_bytes);
  for (plan.mode = QUEUE_BEGIN;; plan.mode = QUEUE_RESUME) {
    const auto start = std::chrono::steady_clock::now();
    launcher(launch, plan, counters, saved_states);
    const QueueCounters current = counters.read_element(0);
    const std::chrono::duration<double> duration = std::chrono::steady_clock::now() - start;

    const double taken_fraction =
        std::min(1.0, 1.0 * current.batch_count * batch_size / static_cast<double>(seed_count_));
    const double unfinished_fraction =
        1.0 * (worker_count - current.retired_worker_count) * batch_size / static_cast<double>(seed_count_);
    progress(std::max(0.0, taken_fraction - unfinished_fraction));
    if (current.retired_worker_count == worker_count) return;
    const double scale = std::min(4.0, target_launch_seconds / duration.count());
    plan.max_step_count = static_cast<std::uint32_t>(
        std::min(std::max(plan.max_step_count * scale, 8.0), 1.0 * schedule_.max_step_count));
  }
}

}  // namespace thalweg
