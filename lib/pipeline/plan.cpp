#include "pipeline/plan.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace thalweg {

StageSet Plan::find_reachable(std::vector<const StageBase*> roots, const StageSet& computed) const {
  StageSet reachable;
  while (!roots.empty()) {
    const StageBase* stage = roots.back();
    roots.pop_back();
    const bool is_computed = computed.contains(stage);
    if ((is_computed || is_enabled_(*stage)) && reachable.insert(stage).second && !is_computed) {
      roots.append_range(stage->dependencies.stages);
    }
  }
  return reachable;
}

void Plan::sort_tasks(std::vector<OutputTask>& tasks, StageSet computed) const {
  const auto get_remaining_time = [&](const OutputTask& task) {
    double time = 0;
    for (const StageBase* stage : find_reachable(task.dependencies->stages, computed)) {
      // Integers, so that the sum does not depend on the set's order of addresses.
      if (!computed.contains(stage)) time += std::round(stage->cost.nanoseconds_per_cell + 1);
    }
    return time;
  };
  for (auto next = tasks.begin(); next != tasks.end(); ++next) {
    const auto shortest = std::ranges::min_element(next, tasks.end(), {}, get_remaining_time);
    std::rotate(next, shortest, shortest + 1);
    computed.merge(find_reachable(next->dependencies->stages, computed));
  }
}

JobEstimate Plan::estimate_job(const std::vector<OutputTask>& tasks, StageSet computed,
                               RetentionPolicy retention) const {
  JobEstimate estimate{.cost = {.nanoseconds_per_cell = 0}};
  Cost& total = estimate.cost;
  // About a tenth of the blocks are unfinished at once on real terrain.
  constexpr double unstored_transient_fraction = 0.75;
  double sparse_peak_bytes = 0;
  // A stack of the dependencies of the remaining tasks and of the running stages.
  std::vector<const StageBase*> needed;
  for (const OutputTask& task : tasks | std::views::reverse) needed.append_range(task.dependencies->stages);
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the longest chain of stages.
  const std::function<void(const StageBase*)> simulate_stage = [&](const StageBase* stage) {
    if (computed.contains(stage) || !is_enabled_(*stage)) return;
    const auto& dependencies = stage->dependencies.stages;
    needed.append_range(dependencies);
    for (const StageBase* dependency : dependencies) simulate_stage(dependency);
    double bytes = std::max(stage->cost.peak_bytes_per_cell, stage->cost.result_bytes_per_cell);
    for (const StageBase* cached :
         retention == RetentionPolicy::all ? computed : find_reachable(needed, computed)) {
      if (computed.contains(cached)) bytes += cached->cost.result_bytes_per_cell;
    }
    needed.resize(needed.size() - dependencies.size());
    total.nanoseconds_per_cell += stage->cost.nanoseconds_per_cell;
    total.peak_bytes_per_cell = std::max(total.peak_bytes_per_cell, bytes);
    sparse_peak_bytes = std::max(sparse_peak_bytes,
                                 bytes - unstored_transient_fraction * stage->cost.transient_bytes_per_cell);
    total.largest_grid_bytes_per_cell =
        std::max(total.largest_grid_bytes_per_cell, stage->cost.largest_grid_bytes_per_cell);
    estimate.requires_full_grid |= stage->requires_full_grid;
    computed.insert(stage);
  };
  for (const OutputTask& task : tasks) {
    const auto& dependencies = task.dependencies->stages;
    for (const StageBase* dependency : dependencies) simulate_stage(dependency);
    needed.resize(needed.size() - dependencies.size());
    if (retention == RetentionPolicy::written && !task.product.empty())
      needed.insert_range(needed.begin(), dependencies);
    total.nanoseconds_per_cell += task.nanoseconds_per_cell;
  }
  estimate.sparse_saving_bytes_per_cell = total.peak_bytes_per_cell - sparse_peak_bytes;
  return estimate;
}

}  // namespace thalweg
