#include "io/files/input_monitor.hpp"

#include <gdal_priv.h>

#include <algorithm>
#include <format>

#include "io/files/input_files.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Returns 0 if `name` is not a file on disk.
std::uint64_t get_inode(const std::string& name) {
  VSIStatBufL status{};
  return !name.starts_with("/vsi") && VSIStatL(name.c_str(), &status) == 0 ? status.st_ino : 0;
}

void check_no_file_changed(const std::optional<std::string>& changed_file) {
  if (!changed_file) return;
  throw Error(std::format("the input {} changed while the job was using it", *changed_file),
              "start the job again");
}

}  // namespace

InputMonitor::InputMonitor(const std::string& dem_name)
    : dem_name_(dem_name), dem_inode_(get_inode(dem_name)), dem_at_opening_({dem_name}) {}

/// gdal_translate unlinks its output before reading its input, and both may be the DEM. The open handle
/// still reads the original, provided that no other thread opens the name again.
bool InputMonitor::reads_unlinked_dem(GDALDataset& dem) const {
  return dem_inode_ != 0 && get_inode(dem_name_) != dem_inode_ &&
         EQUAL(CPLGetConfigOption("GDAL_NUM_THREADS", ""), "1") && !EQUAL(dem.GetDriverName(), "VRT");
}

bool InputMonitor::begin_reading(GDALDataset& dem, const std::vector<std::string>& option_files) {
  checks_dem_ = !reads_unlinked_dem(dem);
  check_no_file_changed(find_changed_dem_file());
  if (checks_dem_ && !dem_sources_) dem_sources_.emplace(list_input_files(dem));
  const InputSnapshot previous = options_;
  option_files_.append_range(option_files);
  std::ranges::sort(option_files_);
  option_files_.erase(std::ranges::unique(option_files_).begin(), option_files_.end());
  options_ = InputSnapshot(option_files_);
  return previous.find_changed_file().has_value();
}

void InputMonitor::remove_option_file(const std::string& file) {
  // A new snapshot would hide the change from begin_reading().
  if (options_.find_changed_file()) return;
  std::erase(option_files_, file);
  options_ = InputSnapshot(option_files_);
}

std::optional<std::string> InputMonitor::find_changed_dem_file() const {
  if (!checks_dem_) return {};
  return dem_at_opening_.find_changed_file().or_else(
      [&] { return dem_sources_.and_then(&InputSnapshot::find_changed_file); });
}

std::optional<std::string> InputMonitor::find_changed_file() const {
  return find_changed_dem_file().or_else([&] { return options_.find_changed_file(); });
}

void InputMonitor::check_unchanged() const { check_no_file_changed(find_changed_file()); }

}  // namespace thalweg
