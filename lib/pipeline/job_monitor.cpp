#include "pipeline/job_monitor.hpp"

#include <algorithm>

namespace thalweg {

void JobMonitor::reset() {
  call_report_ = {};
  begin_work(0);
}

void JobMonitor::begin_work(double total_cost) {
  total_cost_ = std::max(1.0, total_cost);
  completed_cost_ = 0;
  reported_fraction_ = 0;
}

Progress JobMonitor::make_step_progress(std::string step_name, double cost) {
  // Only a call whose outputs are complete reports 1.
  constexpr double max_fraction = 0.999;
  return [this, name = std::move(step_name), cost](double step_fraction) {
    const double fraction = (completed_cost_ + std::clamp(step_fraction, 0.0, 1.0) * cost) / total_cost_;
    report_progress(std::min(+max_fraction, fraction), name);
  };
}

void JobMonitor::report_progress(double fraction, std::string_view step_name) {
  const std::scoped_lock lock(mutex_);
  reported_fraction_ = std::max(reported_fraction_, fraction);
  if (watcher_.progress && !watcher_.progress(reported_fraction_, step_name)) throw Cancelled();
}

void JobMonitor::log_notice(const Message& message) {
  const Message redacted = message.redact();
  const std::scoped_lock lock(mutex_);
  if (!call_report_.add_notice(redacted)) return;
  std::vector<std::string> lines;
  for (const Message& notice : call_report_.notices) lines.push_back(notice.format());
  call_report_.entries.set_strings("notices", lines);
  if (watcher_.notice) watcher_.notice(redacted.format(watcher_.format_option));
}

void JobMonitor::record_option_use(const std::string& option_name) {
  const std::scoped_lock lock(mutex_);
  call_report_.used_options.insert(option_name);
}

void JobMonitor::replay(const StageReport& stage_report) {
  for (const Message& notice : stage_report.notices) log_notice(notice);
  call_report_.merge(stage_report);
}

}  // namespace thalweg
