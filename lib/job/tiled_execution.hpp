#pragma once

#include <memory>
#include <string>

#include "job/job_state.hpp"
#include "job/memory_plan.hpp"
#include "job/workspace.hpp"

namespace thalweg {

/// Throws an Error if the disk of `workspace` cannot hold the scratch files of `tasks`, which
/// Scheduler::prepare_tasks() has ordered.
void check_scratch_space(const Scheduler& scheduler, const std::vector<OutputTask>& tasks,
                         const Workspace& workspace);

/// Executes `tasks` in tiles, resuming from any checkpoints that an interrupted job has left in `workspace`.
/// Marks `workspace` as kept if it then holds a checkpoint; the caller clears that once the outputs are
/// complete.
void execute_tasks_in_tiles(JobState& job, std::vector<OutputTask> tasks, const MemoryPlan& memory_plan,
                            const DeviceInfo& device, Workspace& workspace);

}  // namespace thalweg
