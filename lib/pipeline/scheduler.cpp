#include "pipeline/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "pipeline/option_values.hpp"
#include "platform/strings.hpp"

namespace thalweg {

Scheduler::Scheduler(const Dem& dem, const Settings& settings, JobMonitor& monitor)
    : dem_(dem),
      settings_(settings),
      monitor_(monitor),
      plan_([this](const StageBase& stage) { return !disabled_stages_.contains(&stage); }) {}

void Scheduler::set_keeps_results(bool keeps_results) {
  keeps_results_ = keeps_results;
  free_unreachable_results();
  if (!keeps_results && device_) device_->trim();
}

void Scheduler::invalidate_stages(const std::function<bool(const Option*)>& has_changed) {
  disabled_stages_.clear();
  for (const StageBase* stage : cache_.list_stages()) {
    if (std::ranges::any_of(collect_options(stage->dependencies), has_changed)) cache_.erase(stage);
  }
}

double Scheduler::get_padded_cell_count() const {
  return static_cast<double>(georeference().shape().padded_cell_count());
}

double Scheduler::get_cached_bytes() const { return cache_.get_bytes_per_cell() * get_padded_cell_count(); }

void Scheduler::set_device(std::optional<Device> device, std::shared_ptr<const Tiling> tiling) {
  cache_.clear();
  device_ = std::move(device);
  tiling_ = std::move(tiling);
}

JobEstimate Scheduler::prepare_tasks(std::vector<OutputTask>& tasks) {
  // Evaluates the predicates of reachable stages only, because a predicate may reject the job's options.
  const Plan evaluating_plan([&](const StageBase& stage) {
    if (stage.is_enabled != nullptr && !stage.is_enabled(*this)) disabled_stages_.insert(&stage);
    return !disabled_stages_.contains(&stage);
  });
  for (const OutputTask& task : tasks) {
    std::ignore = evaluating_plan.find_reachable(task.dependencies->stages, {});
    cache_.erase(task.streamed_by);  // It must run again to write this task's output.
  }
  plan_.sort_tasks(tasks, cache_.list_stages());
  return plan_.estimate_job(tasks, cache_.list_stages(),
                            keeps_results_ ? RetentionPolicy::all : RetentionPolicy::none);
}

double Scheduler::estimate_scratch_bytes(const std::vector<OutputTask>& tasks) const {
  const JobEstimate estimate = plan_.estimate_job(tasks, {}, RetentionPolicy::written);
  return (estimate.cost.peak_bytes_per_cell - estimate.sparse_saving_bytes_per_cell) *
         get_padded_cell_count();
}

void Scheduler::load_checkpoints(const std::vector<OutputTask>& tasks, CheckpointStore& checkpoints) {
  std::vector<const StageBase*> queue;
  for (const OutputTask& task : tasks) queue.append_range(task.dependencies->stages);
  StageSet visited;
  std::vector<std::string> loaded_names;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const StageBase* stage = queue[i];
    if (disabled_stages_.contains(stage) || !visited.insert(stage).second) continue;
    if (cache_.load_checkpoint(*stage)) {
      loaded_names.push_back(stage->name);
    } else {
      queue.append_range(stage->dependencies.stages);
    }
  }
  if (checkpoints.remove_stale_files()) {
    log_notice(
        "the inputs, options or device have changed since the interrupted job, so the stages that depend on "
        "them are recomputed");
  }
  if (loaded_names.empty()) return;
  log_notice("resuming from the interrupted job's " + join(loaded_names, ", "));
  monitor_.get_report().set_strings("tiling/resumed", loaded_names);
}

void Scheduler::execute_tasks(std::vector<OutputTask> tasks, CheckpointStore* checkpoints) {
  monitor_.get_report().set("device", device().info().name);
  cache_.set_checkpoint_store(checkpoints);
  written_stages_.clear();
  try {
    if (checkpoints != nullptr) load_checkpoints(tasks, *checkpoints);
    monitor_.begin_work(prepare_tasks(tasks).cost.nanoseconds_per_cell);
    pending_tasks_ = std::move(tasks);
    while (!pending_tasks_.empty()) {
      const OutputTask& task = pending_tasks_.front();
      run_in_frame({task.name, task.dependencies, task.dependencies->stages, task.nanoseconds_per_cell},
                   [&] { task.work(*this); });
      if (checkpoints != nullptr && !task.product.empty())
        written_stages_.append_range(task.dependencies->stages);
      pending_tasks_.erase(pending_tasks_.begin());
      free_unreachable_results();
    }
    cache_.set_checkpoint_store(nullptr);
  } catch (...) {
    cache_.set_checkpoint_store(nullptr);  // First, so that freeing the results leaves their checkpoints.
    pending_tasks_.clear();
    frames_.clear();
    free_unreachable_results();
    throw;
  }
}

void Scheduler::run_in_frame(StageFrame frame, const std::function<void()>& work) {
  frames_.push_back(std::move(frame));
  progress()(0);
  work();
  device().finish();
  const StageFrame finished = std::move(frames_.back());
  frames_.pop_back();
  const auto duration = Clock::now() - finished.start_time;
  if (!frames_.empty()) frames_.back().nested_duration += duration;
  const double seconds = std::chrono::duration<double>(duration - finished.nested_duration).count();
  monitor_.get_report().set("seconds/" + finished.name, std::round(seconds * 1e4) / 1e4);
  monitor_.complete_step(finished.nanoseconds_per_cell);
}

const void* Scheduler::get_result(const StageBase& stage) {
  if (frames_.empty() || !std::ranges::contains(frames_.back().unreleased_stages, &stage) ||
      disabled_stages_.contains(&stage)) {
    throw std::logic_error(std::format("{} requested stage {}, which is undeclared, released or disabled",
                                       frames_.empty() ? "configure_layout" : frames_.back().name,
                                       stage.name));
  }
  if (const auto* entry = cache_.find(stage)) {
    monitor_.replay(entry->report);
  } else {
    run_in_frame(
        {stage.name, &stage.dependencies, stage.dependencies.stages, stage.cost.nanoseconds_per_cell, &stage},
        [&] {
          auto result = stage.compute(*this);
          cache_.insert(stage, {std::move(result), std::exchange(frames_.back().report, {})});
        });
    free_unreachable_results();
  }
  const StageCache::Entry& entry = *cache_.find(stage);
  frames_.back().report.merge(entry.report);
  return entry.result.get();
}

void Scheduler::release(const StageBase& dependency) {
  std::erase(frames_.back().unreleased_stages, &dependency);
  free_unreachable_results();
}

StageSet Scheduler::find_requestable_stages(std::size_t frame_count) const {
  // The search also stops at running stages, because their frames list the dependencies not yet released.
  StageSet boundary = cache_.list_stages();
  std::vector<const StageBase*> roots = written_stages_;
  for (const StageFrame& frame : frames_ | std::views::take(frame_count))
    roots.append_range(frame.unreleased_stages);
  for (const StageFrame& frame : frames_) {
    if (frame.stage != nullptr) boundary.insert(frame.stage);
  }
  // The first pending task is the bottom frame, if there is one.
  for (const OutputTask& task : pending_tasks_ | std::views::drop(frames_.empty() ? 0 : 1))
    roots.append_range(task.dependencies->stages);
  return plan_.find_reachable(roots, boundary);
}

bool Scheduler::is_requested_later(const StageBase& other) const {
  return find_requestable_stages(frames_.size() - 1).contains(&other);
}

void Scheduler::free_unreachable_results() {
  if (!keeps_results_ || cache_.has_checkpoint_store())
    cache_.retain_only(find_requestable_stages(frames_.size()));
}

void Scheduler::poll_cancellation() {
  monitor_.report_progress(0, frames_.empty() ? "starting" : frames_.back().name);
}

Progress Scheduler::progress() {
  return monitor_.make_step_progress(frames_.back().name, frames_.back().nanoseconds_per_cell);
}

void Scheduler::set_report_value(std::string_view path, const Value& value) {
  monitor_.get_report().set(path, value);
  frames_.back().report.entries.set(path, value);
}

void Scheduler::set_report_value(std::string_view path, const std::vector<double>& values) {
  monitor_.get_report().set(path, values);
  frames_.back().report.entries.set(path, values);
}

void Scheduler::log_notice(const Message& message) {
  monitor_.log_notice(message);
  const std::scoped_lock lock(frame_report_mutex_);
  if (!frames_.empty()) frames_.back().report.add_notice(message.redact());
}

void Scheduler::check_declared(const Option& option) const {
  if (frames_.empty()) return;
  const StageFrame& frame = frames_.back();
  const auto is_option_of_streamed_task = [&](const OutputTask& task) {
    return task.streamed_by != nullptr && task.streamed_by == frame.stage &&
           std::ranges::contains(task.dependencies->options, &option);
  };
  if (!std::ranges::contains(collect_options(*frame.dependencies), &option) &&
      std::ranges::none_of(pending_tasks_, is_option_of_streamed_task)) {
    throw std::logic_error(
        std::format("{} read option {}, which is not among its dependencies", frame.name, option.name));
  }
}

bool Scheduler::has_option(const Option& option) const {
  check_declared(option);
  return settings_.values().contains(option.name);
}

std::vector<std::string> Scheduler::get_strings(const Option& option) const {
  check_declared(option);
  monitor_.record_option_use(option.name);
  const std::scoped_lock lock(frame_report_mutex_);
  if (!frames_.empty()) frames_.back().report.used_options.insert(option.name);
  return get_option_values(settings_, option);
}

Output* Scheduler::get_streamed_output(std::string_view product) {
  const auto task = std::ranges::find_if(pending_tasks_, [&](const OutputTask& candidate) {
    return candidate.streamed_by != nullptr && candidate.product == product;
  });
  return task == pending_tasks_.end() ? nullptr : task->output;
}

}  // namespace thalweg
