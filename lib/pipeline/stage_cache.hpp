#pragma once

#include <map>
#include <memory>

#include "pipeline/checkpoint_store.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/stage_report.hpp"

namespace thalweg {

/// The results of a job's finished stages. While it has a CheckpointStore, it keeps a checkpoint of each.
class StageCache {
 public:
  struct Entry {
    std::shared_ptr<const void> result;
    StageReport report;
  };

  /// `checkpoints` may be null, and must outlive its use here.
  void set_checkpoint_store(CheckpointStore* checkpoints) { checkpoints_ = checkpoints; }
  [[nodiscard]] bool has_checkpoint_store() const { return checkpoints_ != nullptr; }

  /// Returns null if the stage's result is not cached.
  [[nodiscard]] const Entry* find(const StageBase& stage) const;
  void insert(const StageBase& stage, Entry entry);
  /// Caches the result that an interrupted job saved. Returns false if there is no valid checkpoint.
  bool load_checkpoint(const StageBase& stage);

  void erase(const StageBase* stage) { entries_.erase(stage); }
  /// Frees the results of all other stages, and deletes their checkpoints.
  void retain_only(const StageSet& stages);
  /// Frees every result, and leaves the checkpoints.
  void clear() { entries_.clear(); }

  [[nodiscard]] StageSet list_stages() const;
  [[nodiscard]] double get_bytes_per_cell() const;

 private:
  std::map<const StageBase*, Entry> entries_;
  CheckpointStore* checkpoints_ = nullptr;
};

}  // namespace thalweg
