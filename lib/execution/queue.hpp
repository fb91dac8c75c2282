#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "device/buffer.hpp"
#include "execution/queue_types.h"

namespace thalweg {

/// How seeds are distributed among workers. No setting may change a client's result.
struct QueueSchedule {
  /// The number of workers. By default, enough to saturate the device.
  std::optional<std::uint32_t> worker_count;
  /// Consecutive seeds that a worker takes at once. By default, many on a CPU and one on a GPU.
  std::optional<std::uint32_t> seeds_per_batch;
  /// The maximum steps of a worker in one launch. Launches are also kept to about 40 ms.
  std::uint32_t max_step_count = 1U << 24;
  /// The baseline for benchmarks: one unbounded launch with a work-item for each seed.
  bool worker_per_seed = false;
  /// The work-items of one worker, for a kernel built with QUEUE_WORK_GROUP.
  std::uint32_t group_size = 1;

  [[nodiscard]] std::uint32_t get_worker_count(const Device& device, std::uint64_t seed_count) const;
};

/// Runs particles of very different lifetimes on a fixed set of workers. kernels/execution/queue.cl is the
/// device side.
///
///     Queue(device, seeds).run(kernel, progress, shape, height, result);
///
/// Launches are short, to allow progress reports and cancellation, and to satisfy a desktop GPU's watchdog.
class Queue {
 public:
  /// Seeds are numbered from 0 and taken in order, so give neighbouring particles neighbouring numbers.
  Queue(Device device, std::uint64_t seed_count, const QueueSchedule& schedule = {});

  /// Launches `kernel` until every particle has finished. `arguments` follow its QUEUE_PARAMETERS.
  /// `progress` is called after each launch, when the device is idle.
  template <class... Arguments>
  void run(const Kernel& kernel, const Progress& progress, const Arguments&... arguments) const {
    run_until_empty(progress, [&](const Launch& launch, const QueuePlan& plan, const RawBuffer& counters,
                                  const RawBuffer& saved_states) {
      kernel(launch, plan, counters, saved_states, arguments...);
    });
  }

 private:
  using Launcher = std::function<void(const Launch&, const QueuePlan&, const RawBuffer&, const RawBuffer&)>;

  void run_until_empty(const Progress& progress, const Launcher& launcher) const;

  Device device_;
  std::uint64_t seed_count_;
  QueueSchedule schedule_;
};

}  // namespace thalweg
