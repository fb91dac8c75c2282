#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/files/input_snapshot.hpp"

class GDALDataset;

namespace thalweg {

/// Ensures that no result of a job mixes two versions of an input.
class InputMonitor {
 public:
  /// Construct it before opening the DEM, whose header the job keeps for its whole life.
  explicit InputMonitor(const std::string& dem_name);

  /// Call before computing, with the files that the options name. Throws an Error if the DEM has changed
  /// since it was opened. Returns whether another input has changed, which invalidates cached stages.
  [[nodiscard]] bool begin_reading(GDALDataset& dem, const std::vector<std::string>& option_files);
  /// Call before publishing a result. Throws an Error if an input has changed since begin_reading().
  void check_unchanged() const;
  /// Returns a file of the DEM that has changed since it was opened, or another since begin_reading().
  [[nodiscard]] std::optional<std::string> find_changed_file() const;
  /// Stops monitoring a file on which no cached stage depends.
  void remove_option_file(const std::string& file);

 private:
  [[nodiscard]] std::optional<std::string> find_changed_dem_file() const;
  [[nodiscard]] bool reads_unlinked_dem(GDALDataset& dem) const;

  std::string dem_name_;
  std::uint64_t dem_inode_;
  InputSnapshot dem_at_opening_;
  std::optional<InputSnapshot> dem_sources_;  ///< Taken at the first read, since listing a mosaic is slow.
  bool checks_dem_ = true;
  std::vector<std::string> option_files_;  ///< Of all calls so far, since cached stages may depend on any.
  InputSnapshot options_;
};

}  // namespace thalweg
