#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "device/device.hpp"
#include "pipeline/stage_report.hpp"
#include "thalweg/job.hpp"

namespace thalweg {

/// Passes the progress and the notices of one call of a Job to its Watcher, and collects the call's report.
/// The watcher's callbacks never overlap.
class JobMonitor {
 public:
  void set_watcher(Watcher watcher) { watcher_ = std::move(watcher); }
  /// Discards the previous call's report and progress.
  void reset();

  /// Restarts the progress for work that costs `total_cost`, in the unit of Cost::nanoseconds_per_cell.
  void begin_work(double total_cost);
  /// Returns the Progress of the next step, which costs `cost` of the total.
  [[nodiscard]] Progress make_step_progress(std::string step_name, double cost);
  void complete_step(double cost) { completed_cost_ += cost; }
  /// Reports `fraction`, or the maximum reported so far. Throws Cancelled if the watcher returns false.
  void report_progress(double fraction, std::string_view step_name);

  /// Each distinct message reaches the watcher once for each call.
  void log_notice(const Message& message);
  void record_option_use(const std::string& option_name);
  /// Adds the side effects of a stage whose result the call uses.
  void replay(const StageReport& stage_report);

  [[nodiscard]] Report& get_report() { return call_report_.entries; }
  [[nodiscard]] const Report& get_report() const { return call_report_.entries; }
  [[nodiscard]] bool was_option_used(const std::string& option_name) const {
    return call_report_.used_options.contains(option_name);
  }

 private:
  std::mutex mutex_;
  Watcher watcher_;
  StageReport call_report_;
  double total_cost_ = 1;
  double completed_cost_ = 0;
  double reported_fraction_ = 0;
};

}  // namespace thalweg
