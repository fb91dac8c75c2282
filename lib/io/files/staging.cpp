#include "io/files/staging.hpp"

#include <algorithm>
#include <cerrno>
#include <format>
#include <fstream>
#include <list>

#include "io/files/file_transaction.hpp"
#include "io/files/geopackage_merge.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> list_output_names(const std::vector<OutputFile>& outputs) {
  std::vector<std::string> names(outputs.size());
  std::ranges::transform(outputs, names.begin(), &OutputFile::name);
  return names;
}

}  // namespace

Staging::Staging(const fs::path& output_directory, std::vector<OutputFile> outputs, const Rules& rules)
    : output_directory_(output_directory),
      staging_directory_(output_directory, list_output_names(outputs)),
      policy_(output_directory, std::move(outputs), rules.overwrite, rules.inputs) {
  std::vector<std::string> user_styles;
  for (const OutputFile& file : policy_.outputs()) {
    const auto action = policy_.decide(file);
    if (action == OverwritePolicy::Action::merge_layers) merged_names_.push_back(file.name);
    if (action == OverwritePolicy::Action::keep_existing) user_styles.push_back(file.name);
  }
  if (!user_styles.empty()) {
    rules.log_warning("kept the styles that Thalweg did not write: " + join(user_styles, ", "));
  }
}

std::string Staging::get_staged_path(const std::string& file_name) const {
  return to_utf8(get_absolute_path(staging_directory_.path()) / to_path(file_name));
}

std::string Staging::get_final_path(const std::string& file_name) const {
  return to_utf8(output_directory_ / to_path(file_name));
}

bool Staging::is_merged(const std::string& file_name) const {
  return std::ranges::contains(merged_names_, file_name);
}

void Staging::add_file(const std::string& file_name, std::string_view bytes) const {
  errno = 0;
  std::ofstream file(to_path(get_staged_path(file_name)), std::ios::binary);
  file << bytes;
  file.close();
  if (file) return;
  const std::error_code error_code(errno, std::generic_category());
  const bool is_disk_full =
      error_code == std::errc::no_space_on_device || error_code == std::errc::file_too_large;
  throw Error(std::format("cannot write {} ({})", get_final_path(file_name), error_code.message()),
              is_disk_full ? "check the disk's free space" : "write elsewhere");
}

std::uintmax_t Staging::get_available_bytes() const {
  std::error_code error_code;  // On failure the result is the largest number.
  return fs::space(staging_directory_.path(), error_code).available;
}

void Staging::clear() const {
  std::error_code error_code;
  for (const auto& name : staging_directory_.list_files())
    fs::remove_all(to_path(get_staged_path(name)), error_code);
}

std::vector<std::string> Staging::commit(const std::string& last_name) const {
  const FileLock directory_lock(staging_directory_.path().parent_path(), FileLock::blocking);
  auto names = staging_directory_.list_files();
  std::ranges::stable_partition(names, [&](const std::string& name) { return name != last_name; });

  // The directory may have changed while the job computed, so each file is checked again.
  std::vector<std::string> renamed;
  std::vector<std::string> merged;
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    auto action = OverwritePolicy::Action::replace;
    if (const auto file = std::ranges::find(policy_.outputs(), name, &OutputFile::name);
        file != policy_.outputs().end()) {
      action = policy_.decide(*file);
    } else if (std::ranges::any_of(merged_names_,
                                   [&](const auto& other) { return name.starts_with(other); })) {
      continue;  // The existing GeoPackage's .aux.xml describes its other rasters too.
    } else {
      policy_.check_sidecar(name, names, to_path(get_staged_path(name)));
    }
    if (action == OverwritePolicy::Action::keep_existing) continue;
    (action == OverwritePolicy::Action::merge_layers ? merged : renamed).push_back(name);
    paths.push_back(get_final_path(name));
  }

  // A merge cannot be undone once it is committed, so it is prepared first and committed last.
  std::list<GeoPackageMerge> merges;
  for (const std::string& name : merged)
    merges.emplace_back(to_path(get_staged_path(name)), to_path(get_final_path(name)));
  FileTransaction transaction(output_directory_);
  for (const std::string& name : renamed) {
    for (const std::string& sidecar : policy_.list_stale_sidecars(name)) {
      if (!std::ranges::contains(renamed, sidecar)) transaction.remove(to_path(get_final_path(sidecar)));
    }
  }
  for (const std::string& name : renamed)
    transaction.replace(to_path(get_staged_path(name)), to_path(get_final_path(name)));
  for (const GeoPackageMerge& merge : merges) merge.commit();
  transaction.commit();
  return paths;
}

}  // namespace thalweg
