#pragma once

#include <string>
#include <vector>

#include "io/files/input_monitor.hpp"
#include "io/raster/registered_array.hpp"
#include "io/table/table_limit.hpp"
#include "pipeline/scheduler.hpp"

namespace thalweg {

/// The state that a Job keeps between calls.
struct JobState {
  JobState(const std::string& dem_name, Settings job_settings);
  JobState(const InputArray& dem_cells, Settings job_settings);

  /// See Job::set_settings().
  void replace_settings(const Settings& new_settings);
  /// Starts the report of a call that computes products.
  void begin_call();
  /// Limits the tables that this thread reads, according to the `memory` option, while the result lives.
  [[nodiscard]] ScopedTableLimit limit_tables() const;

  /// Returns the files that the values of `options` read.
  [[nodiscard]] std::vector<std::string> list_option_files(const std::vector<const Option*>& options) const;
  /// Returns the DEM's files, the job file, and list_option_files().
  [[nodiscard]] std::vector<std::string> list_all_inputs(const std::vector<const Option*>& options) const;

  Settings settings;
  const std::unique_ptr<const RegisteredArray> dem_array;  ///< Null if the DEM is a file.
  /// Declared before `dem`, so that it fingerprints the DEM before it is opened.
  InputMonitor input_monitor;
  const Dem dem;
  JobMonitor monitor;
  Scheduler scheduler;
};

}  // namespace thalweg
