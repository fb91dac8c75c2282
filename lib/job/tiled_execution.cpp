#include "job/tiled_execution.hpp"

#include <format>

#include "execution/tiling.hpp"
#include "io/common/block_cache.hpp"
#include "io/files/input_files.hpp"
#include "job/dask_cluster.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"
#include "thalweg/stamp.hpp"

namespace thalweg {
namespace {

/// Fingerprints every input now, before any is read, so that a checkpoint computed from an input that changes
/// during the job never matches the new version.
CheckpointStore::KeyFunction create_checkpoint_key_function(const Dem& dem, const Settings& settings,
                                                            const std::vector<OutputTask>& tasks,
                                                            const DeviceInfo& device) {
  // An option has no key if it names an input that has no fingerprint.
  std::map<const Option*, std::optional<std::string>> option_keys;
  for (const OutputTask& task : tasks) {
    for (const Option* option : collect_options(*task.dependencies)) {
      if (option_keys.contains(option)) continue;
      auto& key = option_keys[option] = option->name + (settings.values().contains(option->name) ? "=" : ":");
      for (const auto& value : get_option_values(settings, *option)) {
        const auto value_key =
            is_input_name(*option, value) ? input_stamp(value, list_input_files(value)) : value;
        key = key && value_key ? std::optional(*key + *value_key + "\n") : std::nullopt;
      }
    }
  }
  return
      [option_keys, dem_key = input_stamp(dem.name(), list_input_files(dem.dataset())),
       device_key = device.is_cpu ? "cpu\n" : "gpu\n"](const StageBase& stage) -> std::optional<std::string> {
        if (!dem_key) return {};
        std::string key = device_key + *dem_key;
        for (const Option* option : collect_options(stage.dependencies)) {
          const auto& option_key = option_keys.at(option);
          if (!option_key) return {};
          key += *option_key;
        }
        return key;
      };
}

}  // namespace

void check_scratch_space(const Scheduler& scheduler, const std::vector<OutputTask>& tasks,
                         const Workspace& workspace) {
  const double required_bytes = scheduler.estimate_scratch_bytes(tasks);
  const double available_bytes = workspace.get_available_bytes();
  if (required_bytes <= available_bytes) return;
  throw Error(
      std::format(
          "this job does not fit in memory, and needs about {} of scratch disk in {}, where {} is free",
          format_bytes(required_bytes), to_utf8(workspace.get_directory().parent_path()),
          format_bytes(available_bytes)),
      "free disk space, or set " + Message::option("scratch") + " to another directory");
}

void execute_tasks_in_tiles(JobState& job, std::vector<OutputTask> tasks, const MemoryPlan& memory_plan,
                            const DeviceInfo& device, Workspace& workspace) {
  Scheduler& scheduler = job.scheduler;
  const Settings& settings = job.settings;
  Report& report = job.monitor.get_report();
  const double budget_bytes = memory_plan.get_tile_budget_bytes(device);
  const auto scratch = workspace.create_scratch(static_cast<std::size_t>(budget_bytes));
  const auto heartbeat = [&scheduler, scratch] {
    scheduler.poll_cancellation();
    scratch->check_integrity();
  };
  const auto tiling = std::make_shared<Tiling>(Tiling{.heartbeat = heartbeat});
  int worker_count = 0;
  if (const auto address = get_option_value(settings, scheduler_option); !address.empty()) {
    const auto cluster = std::make_shared<DaskCluster>(address, workspace.get_directory(),
                                                       get_option_value(settings, device_option));
    if (cluster->get_worker_count() == 0)
      scheduler.log_notice("the cluster has no worker yet; waiting for one");
    report.set("tiling/workers", cluster->get_worker_count());
    worker_count = std::max(cluster->get_worker_count(), 1);
    tiling->cluster = cluster;
  }
  tiling->tile_row_count = memory_plan.choose_tile_row_count(device, worker_count);
  report.set("tiling/tile_rows", tiling->tile_row_count);
  const BlockCacheLimit block_cache_limit(budget_bytes / 4);

  const Device tiled_device = Device(device).with_scratch(scratch);
  CheckpointStore checkpoints(tiled_device, tiling,
                              create_checkpoint_key_function(scheduler.dem(), settings, tasks, device));
  scheduler.set_device(tiled_device, tiling);
  std::exception_ptr exception;
  try {
    scheduler.execute_tasks(std::move(tasks), &checkpoints);
  } catch (...) {
    exception = std::current_exception();
  }
  scheduler.set_device(std::nullopt);
  scratch->remove_reusable_files();
  workspace.set_kept(!checkpoints.empty());
  // Damage takes precedence, because the zeros read from a damaged file can cause any other error.
  scratch->check_integrity();
  if (exception) std::rethrow_exception(exception);
  report.set("tiling/scratch_bytes", scratch->get_peak_bytes());
}

}  // namespace thalweg
