#pragma once

#include <string>
#include <vector>

#include "progress_display.hpp"
#include "thalweg/settings.hpp"

namespace thalweg::cli {

/// The arguments that follow `thalweg map` or `thalweg PRODUCT`.
struct Arguments {
  std::string dem;
  std::string output;
  std::vector<std::string> products;
  Settings settings;
  ProgressMode progress = ProgressMode::bar;
};

/// Returns the options of the command that are not in the catalogue.
const std::vector<Option>& get_command_options();
extern const Option products_option;

/// Returns whether `tokens` select JSON events. Unlike parse_arguments(), this works on invalid arguments
/// too.
bool requests_json_events(const std::vector<std::string>& tokens);

/// Throws an Error for an argument that is missing, unknown or invalid.
Arguments parse_arguments(const std::string& command, std::vector<std::string> tokens);

}  // namespace thalweg::cli
