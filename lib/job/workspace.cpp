#include "job/workspace.hpp"

#include <cpl_conv.h>

#include <format>

#include "platform/directories.hpp"
#include "platform/parallel.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

Workspace::Workspace(const std::filesystem::path& parent_directory, const std::string& job_key,
                     bool is_shared) {
  namespace fs = std::filesystem;
  const fs::path parent = get_normalized_path(parent_directory.empty() ? "." : parent_directory);
  std::error_code error_code;
  fs::create_directories(parent, error_code);
  for (auto number = static_cast<std::uint32_t>(std::hash<std::string>{}(job_key)); !error_code; ++number) {
    directory_ = parent / std::format("thalweg-scratch-{}", number);
    const bool is_new = fs::create_directory(directory_, error_code);
    // In a world-writable parent, another user could have created the directory, or a link with its name.
    if (!is_new && !is_owned_directory(directory_)) continue;
    lock_ = std::make_unique<FileLock>(directory_, FileLock::non_blocking);
    if (lock_->is_busy() || !fs::exists(directory_)) continue;
    std::error_code ignored;  // Some file systems, such as FAT, have no permissions.
    if (!is_shared) fs::permissions(directory_, fs::perms::owner_all, ignored);
    is_kept_ = !fs::is_empty(directory_);
    return;
  }
  throw Error(
      std::format("cannot create a scratch directory in {} ({})", to_utf8(parent), error_code.message()),
      "set " + Message::option("scratch") + " to another directory");
}

Workspace::~Workspace() {
  scratch_.reset();
  if (is_kept_) return;
  std::error_code ignored;
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(directory_, ignored),
                                                 {});
  parallel_for_each(std::ssize(files), [&](std::size_t i) {
    std::error_code error_code;
    std::filesystem::remove(files[i], error_code);
  });
  std::filesystem::remove_all(directory_, ignored);
}

double Workspace::get_available_bytes() const {
  std::error_code ignored;  // After an error, both functions return the maximum value.
  auto bytes = static_cast<double>(std::filesystem::space(directory_, ignored).available);
  for (const auto& entry : std::filesystem::directory_iterator(directory_))
    bytes += static_cast<double>(entry.file_size(ignored));
  return bytes;
}

std::shared_ptr<Scratch> Workspace::create_scratch(std::size_t memory_budget_bytes) {
  return scratch_ = std::make_shared<Scratch>(directory_, memory_budget_bytes);
}

void Workspace::check_integrity() const {
  if (scratch_) scratch_->check_integrity();
}

std::filesystem::path Workspace::get_default_parent_directory() {
#ifdef _WIN32
  const char* system_directory = CPLGetConfigOption("TEMP", ".");
#else
  const char* system_directory = CPLGetConfigOption("TMPDIR", "/var/tmp");
#endif
  return to_path(CPLGetConfigOption("CPL_TMPDIR", system_directory));
}

}  // namespace thalweg
