#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "thalweg/error.hpp"

namespace thalweg::cli {

enum class ProgressMode { bar, json, quiet };

/// Shows a job's progress, notices and files to a person or to another program.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(ProgressMode mode);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { erase_bar(); }

  void show_progress(double fraction, std::string_view stage);
  /// Serves as Watcher::format_option. Records the option and returns a placeholder, which show_notice()
  /// expands.
  std::string record_option(std::string_view name, std::string_view value);
  void show_notice(std::string_view message_template);
  void show_file(const std::string& path);

 private:
  void erase_bar();

  ProgressMode mode_;
  bool is_terminal_;
  std::size_t bar_length_ = 0;
  std::string stage_;
  std::vector<Message> recorded_options_;  ///< The options that the next notice refers to.
  std::chrono::steady_clock::time_point last_update_;
};

/// Prints one line of `--progress json`.
void print_event(const nlohmann::json& event);

/// Prints the `error` event of `--progress json`.
void print_error_event(const Error& error);

/// Replaces line breaks and terminal control codes, which names in a user's file may contain, with spaces.
std::string replace_control_characters(std::string_view text);

}  // namespace thalweg::cli
