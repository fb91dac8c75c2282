#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "job/memory_plan.hpp"
#include "job/output_request.hpp"
#include "job/product_output.hpp"
#include "job/workspace.hpp"

namespace thalweg {

/// The settings that differ between the kinds of output: memory, one file, and a map.
struct OutputTarget {
  /// Opens the output of one request. The workspace is null unless the job has needed tiles.
  std::function<std::unique_ptr<ProductOutput>(OutputRequest&, const Workspace*)> open_output;
  /// Deletes what the outputs have written, before each attempt.
  std::function<void()> discard_outputs = [] {};
  std::vector<OutputTask> extra_tasks;
  double memory_bytes_per_cell = 0;  ///< Held by the outputs themselves.
  /// The directory for the workspace, unless the `scratch` option is set.
  std::filesystem::path default_scratch_directory;
  /// Identifies the job among those that share a scratch directory, so that it can resume.
  std::string workspace_key;
};

/// Computes and writes the products of one call. It chooses the device and between memory and tiles, and
/// starts again when a device fails or the job exceeds its memory budget.
class JobExecution {
 public:
  /// Opens the outputs and plans the memory. Throws an Error, with no cell read, if either is impossible.
  JobExecution(JobState& job, std::vector<OutputRequest>& requests, OutputTarget target);

  /// Completes every output, and sets each request's `dataset`.
  void run();
  /// Null unless the job has needed tiles. The workspace is deleted with this object.
  [[nodiscard]] const Workspace* get_workspace() const { return workspace_ ? &*workspace_ : nullptr; }

 private:
  /// Opens new outputs in place of any earlier ones, and returns the tasks that write them.
  [[nodiscard]] std::vector<OutputTask> create_tasks();
  [[nodiscard]] MemoryPlan plan_memory();
  void open_workspace();
  void run_on_target(const ExecutionTarget& target);
  void run_with_device_fallback();

  JobState& job_;
  std::vector<OutputRequest>& requests_;
  OutputTarget target_;
  std::optional<Workspace> workspace_;
  std::vector<std::unique_ptr<ProductOutput>> outputs_;  ///< Destroyed before the workspace that they read.
  std::vector<OutputTask> tasks_;                        ///< Empty once an attempt has consumed them.
  MemoryPlan memory_plan_;
};

}  // namespace thalweg
