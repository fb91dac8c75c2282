#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "pipeline/job_monitor.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/stage_cache.hpp"
#include "pipeline/stage_context.hpp"

namespace thalweg {

/// Executes tasks. It computes each stage when the stage is first requested, and frees the result when no
/// running stage or remaining task can request it again.
class Scheduler final : public StageContext {
 public:
  Scheduler(const Dem& dem, const Settings& settings, JobMonitor& monitor);

  /// While set, results in memory stay cached for later calls. Clearing it frees them.
  void set_keeps_results(bool keeps_results);
  [[nodiscard]] double get_cached_bytes() const;
  /// Call this when the settings change. Frees each result that depends on an option for which `has_changed`.
  void invalidate_stages(const std::function<bool(const Option*)>& has_changed);

  /// Sorts `tasks` into their order of execution, and returns their estimated cost.
  JobEstimate prepare_tasks(std::vector<OutputTask>& tasks);
  /// Returns the peak scratch disk that prepared `tasks` need in tiles.
  [[nodiscard]] double estimate_scratch_bytes(const std::vector<OutputTask>& tasks) const;
  /// With `checkpoints`, it resumes from the stages saved there, and saves each stage that it finishes.
  void execute_tasks(std::vector<OutputTask> tasks, CheckpointStore* checkpoints = nullptr);
  /// Throws Cancelled if the watcher cancels the job.
  void poll_cancellation();

  [[nodiscard]] const std::optional<Device>& current_device() const { return device_; }
  /// Frees every cached result. `tiling` is null for a job in memory.
  void set_device(std::optional<Device> device, std::shared_ptr<const Tiling> tiling = nullptr);

  void release(const StageBase& dependency) override;
  [[nodiscard]] bool is_requested_later(const StageBase& other) const override;
  [[nodiscard]] bool is_last_output() const override { return pending_tasks_.size() <= 1; }
  [[nodiscard]] bool keeps_results() const override { return keeps_results_ && !tiling_; }
  [[nodiscard]] const Dem& dem() const override { return dem_; }
  [[nodiscard]] const Device& device() const override { return device_.value(); }
  [[nodiscard]] std::shared_ptr<const Tiling> tiling() const override { return tiling_; }
  [[nodiscard]] Progress progress() override;
  [[nodiscard]] bool has_option(const Option& option) const override;
  [[nodiscard]] std::vector<std::string> get_strings(const Option& option) const override;
  void set_report_value(std::string_view path, const Value& value) override;
  void set_report_value(std::string_view path, const std::vector<double>& values) override;
  void log_notice(const Message& message) override;
  [[nodiscard]] Output* get_streamed_output(std::string_view product) override;

 private:
  using Clock = std::chrono::steady_clock;

  /// A running stage or task. Frames form a stack, because a stage is computed inside its first consumer.
  struct StageFrame {
    std::string name;
    const Dependencies* dependencies;
    std::vector<const StageBase*> unreleased_stages;
    double nanoseconds_per_cell;
    const StageBase* stage = nullptr;  ///< Null for a task.
    Clock::time_point start_time = Clock::now();
    Clock::duration nested_duration{};  ///< Spent in the frames above this one.
    mutable StageReport report;
  };

  const void* get_result(const StageBase& stage) override;
  void run_in_frame(StageFrame frame, const std::function<void()>& work);
  void load_checkpoints(const std::vector<OutputTask>& tasks, CheckpointStore& checkpoints);
  /// The stages that the pending tasks and the lowest `frame_count` frames can request.
  [[nodiscard]] StageSet find_requestable_stages(std::size_t frame_count) const;
  void free_unreachable_results();
  void check_declared(const Option& option) const;
  [[nodiscard]] double get_padded_cell_count() const;

  const Dem& dem_;
  const Settings& settings_;
  JobMonitor& monitor_;
  bool keeps_results_ = false;
  StageSet disabled_stages_;
  Plan plan_;
  std::optional<Device> device_;
  std::shared_ptr<const Tiling> tiling_;
  StageCache cache_;
  /// The dependencies of the products written so far, whose checkpoints a job that resumes needs.
  std::vector<const StageBase*> written_stages_;
  std::vector<OutputTask> pending_tasks_;
  std::vector<StageFrame> frames_;
  mutable std::mutex frame_report_mutex_;  ///< A stage may read options and log notices from several threads.
};

}  // namespace thalweg
