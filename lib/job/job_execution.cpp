#include "job/job_execution.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "job/device_selection.hpp"
#include "job/tiled_execution.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"
#include "storage/page_pool.hpp"

namespace thalweg {
namespace {

/// The cost of writing one band, in the unit of Cost::nanoseconds_per_cell.
constexpr double band_nanoseconds_per_cell = 12;

OutputTask create_writing_task(const ProductDefinition& definition, Output& output) {
  return {
      .name = "writing " + definition.product.name,
      .dependencies = &definition.dependencies,
      .nanoseconds_per_cell = band_nanoseconds_per_cell * static_cast<double>(output.layout().bands.size()),
      .work =
          [&definition, &output](StageContext& stage) {
            if (definition.streamed_by != nullptr) stage.compute(*definition.streamed_by);
            if (definition.write) definition.write(stage, output);
          },
      .product = definition.product.name,
      .streamed_by = definition.streamed_by,
      .output = &output};
}

}  // namespace

JobExecution::JobExecution(JobState& job, std::vector<OutputRequest>& requests, OutputTarget target)
    : job_(job), requests_(requests), target_(std::move(target)), memory_plan_(plan_memory()) {}

std::vector<OutputTask> JobExecution::create_tasks() {
  outputs_.clear();
  target_.discard_outputs();
  std::vector<OutputTask> tasks = target_.extra_tasks;
  for (OutputRequest& request : requests_) {
    outputs_.push_back(target_.open_output(request, get_workspace()));
    tasks.push_back(create_writing_task(*request.definition, *outputs_.back()));
  }
  return tasks;
}

MemoryPlan JobExecution::plan_memory() {
  const bool has_input_changed =
      job_.input_monitor.begin_reading(job_.dem.dataset(), job_.list_option_files(list_options(requests_)));
  if (has_input_changed) job_.scheduler.set_device(std::nullopt);  // Frees the cached stages.
  tasks_ = create_tasks();
  JobEstimate estimate = job_.scheduler.prepare_tasks(tasks_);
  estimate.cost.peak_bytes_per_cell += target_.memory_bytes_per_cell;
  Dependencies dependencies;
  for (const OutputTask& task : tasks_) dependencies.stages.append_range(task.dependencies->stages);
  return {get_product_grid(job_.dem, dependencies).shape(), estimate, job_.settings,
          job_.scheduler.get_cached_bytes()};
}

void JobExecution::open_workspace() {
  if (workspace_) return;
  const auto scratch_directory = to_path(get_option_value(job_.settings, scratch_option));
  const bool is_shared = !get_option_value(job_.settings, scheduler_option).empty();
  workspace_.emplace(scratch_directory.empty() ? target_.default_scratch_directory : scratch_directory,
                     target_.workspace_key, is_shared);
  tasks_ = create_tasks();
  job_.scheduler.prepare_tasks(tasks_);
  check_scratch_space(job_.scheduler, tasks_, *workspace_);
}

void JobExecution::run() {
  const auto table_limit = job_.limit_tables();
  if (memory_plan_.requires_tiles()) open_workspace();
  job_.monitor.get_report().set_options("options", job_.settings, list_options(requests_));
  try {
    run_with_device_fallback();
    // Vectors close while rasters are still being written.
    for (const bool is_vector : {true, false}) {
      for (const auto& [request, output] : std::views::zip(requests_, outputs_)) {
        if (output->is_vector() == is_vector)
          request.dataset = output->finish([&] { job_.monitor.report_progress(0, "finishing"); });
      }
    }
    if (workspace_) workspace_->check_integrity();
  } catch (const Error&) {
    if (workspace_ && workspace_->is_kept()) {
      job_.monitor.log_notice("the same job will resume from " + to_utf8(workspace_->get_directory()) +
                              "; delete that directory to abandon it");
    }
    throw;
  }
  if (workspace_) workspace_->set_kept(false);
  job_.input_monitor.check_unchanged();
}

void JobExecution::run_on_target(const ExecutionTarget& target) {
  Scheduler& scheduler = job_.scheduler;
  if (target.is_tiled) open_workspace();
  auto tasks = tasks_.empty() ? create_tasks() : std::exchange(tasks_, {});
  for (const auto& output : outputs_)
    output->set_allows_background_writes(memory_plan_.allows_background_writes(target, outputs_.size()));
  if (target.is_tiled)
    return execute_tasks_in_tiles(job_, std::move(tasks), memory_plan_, target.device, *workspace_);
  if (!scheduler.current_device() || scheduler.device().info().index != target.device.index)
    scheduler.set_device(Device(target.device));
  scheduler.device().page_pool()->set_budget(static_cast<std::size_t>(memory_plan_.get_budget_bytes()));
  scheduler.execute_tasks(std::move(tasks));
  scheduler.device().trim();  // A host application may keep the job for hours.
}

void JobExecution::run_with_device_fallback() {
  Scheduler& scheduler = job_.scheduler;
  job_.monitor.report_progress(0, "starting");
  // A GPU that holds cached results stays a candidate, however short the remaining work is.
  const bool has_results_on_gpu = scheduler.get_cached_bytes() > 0 && !scheduler.device().is_cpu();
  auto targets = memory_plan_.list_execution_targets(list_candidate_devices(
      get_option_value(job_.settings, device_option), has_results_on_gpu || memory_plan_.may_prefer_gpu(),
      [&](const Message& notice) { job_.monitor.log_notice(notice); }));
  if (scheduler.get_cached_bytes() > 0) {
    // Prefer the device that holds the cached results.
    std::ranges::stable_partition(targets, [&](const ExecutionTarget& target) {
      return !target.is_tiled && target.device.index == scheduler.device().info().index;
    });
  }
  for (auto target = targets.begin();;) {
    try {
      return run_on_target(*target);
    } catch (const MemoryBudgetError& error) {
      scheduler.set_device(std::nullopt);
      memory_plan_.check_tiling_supported();
      job_.monitor.log_notice(error.cause() + "; starting again in tiles");
      target->is_tiled = true;
    } catch (const DeviceError& error) {
      scheduler.set_device(std::nullopt);
      if (++target == targets.end()) throw;
      job_.monitor.log_notice(error.cause() + "; starting again on " + target->device.name);
    } catch (const std::bad_alloc&) {
      scheduler.set_device(std::nullopt);
      throw Error("ran out of memory", "close other programs, or give a lower " + Message::option("memory"));
    }
  }
}

}  // namespace thalweg
