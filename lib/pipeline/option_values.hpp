#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "thalweg/settings.hpp"

namespace thalweg {

/// Returns the values that the user set for `option`, or else its default, or else none.
std::vector<std::string> get_option_values(const Settings& settings, const Option& option);
/// Returns the last of get_option_values(), or an empty string.
std::string get_option_value(const Settings& settings, const Option& option);

/// Returns whether `option` is required, and neither it nor its alternative has a value.
bool is_missing_option(const Settings& settings, const Option& option);

/// Returns whether `value` is the name of a dataset that `option` reads, as opposed to a constant.
bool is_input_name(const Option& option, std::string_view value);
/// Returns whether setting `option` to `value` is the same as leaving it unset.
bool is_default_value(const Option& option, const std::string& value);

}  // namespace thalweg
