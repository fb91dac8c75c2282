#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace thalweg {

/// Escapes `text` for XML or HTML, between tags or in a double-quoted attribute.
std::string escape_markup(const std::string& text);

/// Returns a base64 data URL of `content`, for the source of an HTML image.
std::string make_data_url(const std::string& media_type, const std::string& content);

/// Returns `pattern` with each {{name}} replaced. Replacements are not rescanned, so they may contain any
/// text.
std::string fill_template(std::string_view pattern,
                          std::initializer_list<std::pair<std::string_view, std::string>> replacements);

/// Formats a machine-readable number with at most `significant_digits` digits.
std::string format_digits(double value, int significant_digits = 9);

/// Formats a number for display: three significant digits, or from 1,000 up an integer with separators.
std::string format_for_display(double value);

/// Returns the display form of a catalogue unit, such as m² for m2.
std::string format_unit(std::string unit);

/// Rounds the positive `value` up to 1, 2 or 5 times a power of ten.
double round_up_to_step(double value);

}  // namespace thalweg
