#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/stage.hpp"

namespace thalweg {

using StageSet = std::set<const StageBase*>;

/// A consumer of stages' results, such as the writer of a product.
struct OutputTask {
  std::string name;
  const Dependencies* dependencies = nullptr;
  double nanoseconds_per_cell = 0;
  std::function<void(StageContext&)> work;
  std::string product;  ///< Empty unless the task writes a product.
  const StageBase* streamed_by = nullptr;
  Output* output = nullptr;  ///< The output that `streamed_by` writes to.
};

/// Which results stay cached when no remaining task can request them.
enum class RetentionPolicy {
  none,
  written,  ///< Results that products were written from; a resumed job writes them again.
  all,
};

/// The total cost of some tasks and of the stages that they still need.
struct JobEstimate {
  Cost cost;
  bool requires_full_grid = false;
  /// How far below the peak of `cost` the job stays where most transients are never stored: on a CPU, and on
  /// the scratch disk.
  double sparse_saving_bytes_per_cell = 0;
};

/// Queries on the graph of the stages that one job's options enable.
class Plan {
 public:
  explicit Plan(std::function<bool(const StageBase&)> is_enabled) : is_enabled_(std::move(is_enabled)) {}

  /// Returns the stages that a consumer of `roots` may still request. The search stops at `computed` stages,
  /// whose dependencies are no longer needed.
  [[nodiscard]] StageSet find_reachable(std::vector<const StageBase*> roots, const StageSet& computed) const;

  /// Sorts `tasks` greedily by the work that each has left, so that results are written and freed early.
  void sort_tasks(std::vector<OutputTask>& tasks, StageSet computed) const;

  /// Simulates `tasks` in their order, and returns their time and peak memory.
  [[nodiscard]] JobEstimate estimate_job(const std::vector<OutputTask>& tasks, StageSet computed,
                                         RetentionPolicy retention) const;

 private:
  std::function<bool(const StageBase&)> is_enabled_;
};

}  // namespace thalweg
