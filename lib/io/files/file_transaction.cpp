#include "io/files/file_transaction.hpp"

#include <chrono>
#include <format>
#include <ranges>

#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace fs = std::filesystem;
namespace {

void check_replaced(const fs::path& target, const std::error_code& error_code) {
  if (!error_code) return;
  throw Error(std::format("cannot replace {} ({})", to_utf8(target), error_code.message()),
              "close it in other programs, and check its permissions");
}

}  // namespace

bool has_directory_entry(const fs::path& path) {
  std::error_code error_code;
  return fs::exists(fs::symlink_status(path, error_code));
}

FileTransaction::FileTransaction(const fs::path& directory)
    : backup_directory_(
          directory /
          std::format(".thalweg-backup-{}", std::chrono::system_clock::now().time_since_epoch().count())) {}

FileTransaction::~FileTransaction() {
  bool is_restored = true;
  for (const fs::path& target : changed_files_ | std::views::reverse) is_restored &= restore(target);
  // Otherwise the backup directory holds the only copy of some file.
  std::error_code error_code;
  if (is_restored) fs::remove_all(backup_directory_, error_code);
}

/// With `keep_name`, the backup is a hard link where possible, so that readers always find the file.
void FileTransaction::back_up(const fs::path& target, bool keep_name) {
  std::error_code error_code;
  fs::create_directory(backup_directory_, error_code);
  check_replaced(target, error_code);
  const fs::path backup = backup_directory_ / target.filename();
  if (keep_name) fs::create_hard_link(target, backup, error_code);
  if (!keep_name || error_code) fs::rename(target, backup, error_code);
  check_replaced(target, error_code);
}

bool FileTransaction::restore(const fs::path& target) const {
  const fs::path backup = backup_directory_ / target.filename();
  std::error_code error_code;
  if (fs::equivalent(backup, target, error_code)) return true;
  if (!has_directory_entry(backup) || fs::is_directory(backup, error_code))
    fs::remove_all(target, error_code);
  if (!has_directory_entry(backup)) return true;
  fs::rename(backup, target, error_code);
  return !error_code;
}

void FileTransaction::replace(const fs::path& source, const fs::path& target) {
  if (has_directory_entry(target)) back_up(target, true);
  changed_files_.push_back(target);
  std::error_code error_code;
  fs::rename(source, target, error_code);
  check_replaced(target, error_code);
}

void FileTransaction::remove(const fs::path& target) {
  if (!has_directory_entry(target)) return;
  back_up(target, false);
  changed_files_.push_back(target);
}

}  // namespace thalweg
