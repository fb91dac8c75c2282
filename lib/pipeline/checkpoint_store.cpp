#include "pipeline/checkpoint_store.hpp"

#include <set>

#include "platform/system_info.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Syncing to disk would slow a short job by half. Until the job has run this long, its checkpoints are not
/// synced, and are valid only until the machine restarts.
constexpr std::chrono::minutes max_unsynced_duration{5};

}  // namespace

CheckpointStore::CheckpointStore(Device tiled_device, std::shared_ptr<const Tiling> tiling,
                                 KeyFunction get_key)
    : device_(std::move(tiled_device)), tiling_(std::move(tiling)), get_key_(std::move(get_key)) {}

CheckpointStore::~CheckpointStore() {
  for (const auto& [stage, files] : checkpoint_files_) {
    for (const auto& file : files) file->release_ownership();
  }
}

std::filesystem::path CheckpointStore::get_checkpoint_path(const StageBase& stage) const {
  return device_.scratch()->get_directory() / (stage.name + ".stage");
}

std::shared_ptr<const void> CheckpointStore::load_checkpoint(const StageBase& stage,
                                                             StageReport& stage_report) {
  if (!std::filesystem::exists(get_checkpoint_path(stage))) return nullptr;
  try {
    ArchiveReader checkpoint(get_checkpoint_path(stage));
    const auto [build_hash, key, boot_id] =
        checkpoint.get<std::tuple<std::string, std::string, std::string>>();
    if (key != get_key_(stage)) has_stale_checkpoint_ = true;
    if (build_hash != get_build_hash() || key != get_key_(stage) ||
        (!boot_id.empty() && boot_id != read_boot_id()))
      return nullptr;
    checkpoint.set_device(device_, tiling_);
    stage_report = StageReport::deserialize(checkpoint.get<std::string>());
    auto result = stage.load(checkpoint);
    // Ownership comes last: stages share files, so a damaged checkpoint must not delete those that it has
    // opened.
    for (const auto& file : checkpoint.files()) file->take_ownership();
    checkpoint_files_[&stage] = checkpoint.files();
    return result;
  } catch (const Error&) {
    return nullptr;  // The checkpoint is damaged, so the stage is computed again.
  }
}

bool CheckpointStore::remove_stale_files() {
  std::set<std::filesystem::path> used_paths;
  for (const auto& [stage, files] : checkpoint_files_) {
    used_paths.insert(get_checkpoint_path(*stage));
    for (const auto& file : files) used_paths.insert(file->get_path());
  }
  const std::vector<std::filesystem::path> entries(
      std::filesystem::directory_iterator(device_.scratch()->get_directory()), {});
  std::error_code ignored;
  for (const auto& entry : entries) {
    if (!used_paths.contains(entry)) std::filesystem::remove(entry, ignored);
  }
  return has_stale_checkpoint_;
}

void CheckpointStore::save_checkpoint(const StageBase& stage, const void* result,
                                      const StageReport& stage_report) {
  const auto key = get_key_(stage);
  if (!key || stage.save == nullptr) return;
  device_.finish();  // A queued kernel may yet fault on a damaged file.
  device_.scratch()->check_integrity();
  const std::string boot_id = read_boot_id();
  const bool is_durable = boot_id.empty() || Clock::now() - start_time_ > max_unsynced_duration;
  ArchiveWriter checkpoint(get_checkpoint_path(stage));
  checkpoint.put(
      std::tuple(get_build_hash(), *key, is_durable ? std::string() : boot_id, stage_report.serialize()));
  stage.save(checkpoint, result);
  checkpoint.finish(is_durable);
  checkpoint_files_[&stage] = checkpoint.files();
}

void CheckpointStore::remove_checkpoint(const StageBase& stage) {
  std::error_code ignored;
  std::filesystem::remove(get_checkpoint_path(stage), ignored);
  checkpoint_files_.erase(&stage);
}

}  // namespace thalweg
