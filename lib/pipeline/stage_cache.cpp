#include "pipeline/stage_cache.hpp"

#include <ranges>

namespace thalweg {

const StageCache::Entry* StageCache::find(const StageBase& stage) const {
  const auto entry = entries_.find(&stage);
  return entry == entries_.end() ? nullptr : &entry->second;
}

void StageCache::insert(const StageBase& stage, Entry entry) {
  if (checkpoints_ != nullptr) checkpoints_->save_checkpoint(stage, entry.result.get(), entry.report);
  entries_[&stage] = std::move(entry);
}

bool StageCache::load_checkpoint(const StageBase& stage) {
  Entry entry;
  entry.result = checkpoints_->load_checkpoint(stage, entry.report);
  if (!entry.result) return false;
  entries_[&stage] = std::move(entry);
  return true;
}

void StageCache::retain_only(const StageSet& stages) {
  for (const StageBase* stage : list_stages()) {
    if (stages.contains(stage)) continue;
    if (checkpoints_ != nullptr) checkpoints_->remove_checkpoint(*stage);
    entries_.erase(stage);
  }
}

StageSet StageCache::list_stages() const { return std::ranges::to<StageSet>(entries_ | std::views::keys); }

double StageCache::get_bytes_per_cell() const {
  double bytes = 0;
  for (const StageBase* stage : entries_ | std::views::keys) bytes += stage->cost.result_bytes_per_cell;
  return bytes;
}

}  // namespace thalweg
