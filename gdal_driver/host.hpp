// Passes errors, warnings and progress to the host, which is the program that loaded the driver.
#pragma once

#include <cpl_error.h>
#include <cpl_string.h>

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "thalweg/job.hpp"

namespace thalweg::gdal {

/// Spells an option as an open option: KEY, or KEY=value.
inline std::string format_open_option(std::string_view name, std::string_view value) {
  const std::string key = CPLString(std::string(name)).toupper().replaceAll('-', '_');
  return value.empty() ? key : key + "=" + std::string(value);
}

inline void report_to_host(CPLErr level, CPLErrorNum number, std::string_view message) {
  CPLError(level, number, "Thalweg: %s", redact_secrets(message).c_str());
}

/// Calls `function`, and reports an exception as a GDAL error. Returns whether there was none.
template <class Function>
bool try_call(const Function& function, const OptionFormatter& format_option = format_open_option) {
  try {
    // Hosts treat GDAL's last error as the driver's, even one that the engine has handled.
    const CPLErrorStateBackuper previous_state;
    function();
    return true;
  } catch (const Cancelled&) {
    report_to_host(CE_Failure, CPLE_UserInterrupt, "cancelled");
  } catch (const Error& error) {
    report_to_host(CE_Failure, CPLE_AppDefined, error.message().format(format_option));
  } catch (const std::exception& error) {
    report_to_host(CE_Failure, CPLE_AppDefined, error.what());
  }
  return false;
}

/// Receives the completed fraction, and returns whether to continue. May be empty.
using HostProgress = std::function<bool(double)>;

/// Reports on a job from the calling thread only, as the host's callbacks and error handlers belong to it.
class HostWatcher {
 public:
  explicit HostWatcher(HostProgress progress) : progress_(std::move(progress)) {}

  [[nodiscard]] Watcher create_watcher(OptionFormatter format_option = format_open_option) const {
    return {
        .progress =
            [progress = progress_, caller = std::this_thread::get_id()](double fraction, std::string_view) {
              return !progress || std::this_thread::get_id() != caller || progress(fraction);
            },
        .notice = [notices = notices_](std::string_view message) { notices->emplace_back(message); },
        .format_option = std::move(format_option)};
  }

  void report_notices() const {
    for (const auto& notice : *notices_) report_to_host(CE_Warning, CPLE_AppDefined, notice);
  }

 private:
  HostProgress progress_;
  std::shared_ptr<std::vector<std::string>> notices_ = std::make_shared<std::vector<std::string>>();
};

}  // namespace thalweg::gdal
