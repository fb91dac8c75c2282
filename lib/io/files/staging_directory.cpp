#include "io/files/staging_directory.hpp"

#include <algorithm>
#include <format>

#include "io/files/file_transaction.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view staging_prefix = ".thalweg-partial-";
/// A subdirectory with an empty directory for each reserved name. The file system then compares the names,
/// with its own rules for case.
constexpr std::string_view reservations_name = ".thalweg-reserved";

std::vector<std::string> list_entry_names(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error_code;
  for (const auto& entry : fs::directory_iterator(directory, error_code)) {
    names.push_back(to_utf8(entry.path().filename()));
  }
  std::ranges::sort(names);
  return names;
}

/// Removes the staging directories of killed jobs, and throws an Error if a live one has one of `names`.
void check_other_jobs(const fs::path& directory, const std::vector<std::string>& names) {
  for (const std::string& entry_name : list_entry_names(directory)) {
    if (!entry_name.starts_with(staging_prefix)) continue;
    const fs::path other = directory / to_path(entry_name);
    if (std::error_code error_code; !FileLock(other, FileLock::non_blocking).is_busy()) {
      fs::remove_all(other, error_code);
      continue;
    }
    for (const std::string& name : names) {
      if (!has_directory_entry(other / reservations_name / to_path(name))) continue;
      throw Error(std::format("another job is writing {} in {}", name, to_utf8(directory)),
                  "wait for it, or write elsewhere");
    }
  }
}

}  // namespace

StagingDirectory::StagingDirectory(const fs::path& output_directory,
                                   const std::vector<std::string>& reserved_names) {
  if (to_utf8(output_directory).starts_with("/vsi")) {
    throw Error(std::format("cannot write into {}", to_utf8(output_directory)),
                "write to a directory on disk, and copy from there");
  }
  const fs::path parent = output_directory.empty() ? "." : output_directory;
  path_ = parent / std::format("{}{}", staging_prefix, std::hash<std::string>{}(join(reserved_names, "/")));
  for (auto ancestor = parent; ancestor.has_relative_path() && !has_directory_entry(ancestor);
       ancestor = ancestor.parent_path()) {
    created_directories_.push_back(ancestor);
  }
  std::error_code error_code;
  fs::create_directories(parent, error_code);
  if (!error_code) {
    const FileLock parent_lock(parent, FileLock::blocking);
    check_other_jobs(parent, reserved_names);
    fs::create_directories(path_ / reservations_name, error_code);
    lock_ = std::make_unique<FileLock>(path_, FileLock::non_blocking);
    for (const std::string& name : reserved_names) {
      std::error_code invalid_name;  // OverwritePolicy reports it.
      fs::create_directory(path_ / reservations_name / to_path(name), invalid_name);
    }
  }
  if (error_code) {
    throw Error(std::format("cannot write in {} ({})", to_utf8(parent), error_code.message()),
                "choose another directory");
  }
}

StagingDirectory::~StagingDirectory() {
  std::error_code error_code;
  const FileLock parent_lock(path_.parent_path(), FileLock::blocking);
  lock_.reset();
  fs::remove_all(path_, error_code);
  for (const auto& directory : created_directories_) fs::remove(directory, error_code);
}

std::vector<std::string> StagingDirectory::list_files() const {
  auto names = list_entry_names(path_);
  std::erase(names, reservations_name);
  return names;
}

}  // namespace thalweg
