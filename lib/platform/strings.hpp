#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thalweg {

/// Converts ASCII letters to lower case.
std::string to_lower_case(std::string_view text);
/// Removes white space, including no-break spaces, from both ends.
std::string trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Parses all of `text` as a finite number with a decimal point, independently of the locale.
std::optional<double> parse_number(std::string_view text);
/// Formats `number` with up to 15 significant digits.
std::string format_number(double number);
/// Formats a size such as "1.5 GB", with units in powers of 1024.
std::string format_bytes(double bytes);

/// Convert between paths and strings, which are UTF-8 on every system, as in GDAL.
std::filesystem::path to_path(std::string_view text);
std::string to_utf8(const std::filesystem::path& path);

}  // namespace thalweg
