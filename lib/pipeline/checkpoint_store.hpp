#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "pipeline/stage.hpp"
#include "pipeline/stage_report.hpp"

namespace thalweg {

/// Checkpoints of a tiled job's finished stages, in its scratch directory, from which an interrupted job
/// resumes.
class CheckpointStore {
 public:
  /// Returns a string that changes with every input of a stage, or nothing if an input has no fingerprint.
  using KeyFunction = std::function<std::optional<std::string>(const StageBase&)>;

  CheckpointStore(Device tiled_device, std::shared_ptr<const Tiling> tiling, KeyFunction get_key);
  CheckpointStore(const CheckpointStore&) = delete;
  CheckpointStore& operator=(const CheckpointStore&) = delete;
  /// Leaves the files of the remaining checkpoints on disk.
  ~CheckpointStore();

  /// Returns the stage's result, or null unless an earlier job finished the stage from the same inputs.
  std::shared_ptr<const void> load_checkpoint(const StageBase& stage, StageReport& stage_report);
  /// Deletes every file that load_checkpoint() has not used. Returns true if load_checkpoint() found a
  /// checkpoint of other inputs.
  bool remove_stale_files();

  /// Throws an Error, and saves nothing, if a scratch file has been damaged.
  void save_checkpoint(const StageBase& stage, const void* result, const StageReport& stage_report);
  /// Deletes the stage's checkpoint.
  void remove_checkpoint(const StageBase& stage);
  [[nodiscard]] bool empty() const { return checkpoint_files_.empty(); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::filesystem::path get_checkpoint_path(const StageBase& stage) const;

  Device device_;
  std::shared_ptr<const Tiling> tiling_;
  KeyFunction get_key_;
  std::map<const StageBase*, std::vector<std::shared_ptr<ScratchFile>>> checkpoint_files_;
  bool has_stale_checkpoint_ = false;
  Clock::time_point start_time_ = Clock::now();
};

}  // namespace thalweg
