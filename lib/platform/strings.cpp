#include "platform/strings.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <format>

namespace thalweg {

std::string to_lower_case(std::string_view text) {
  std::string result(text);
  for (char& character : result) {
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  }
  return result;
}

std::string trim(std::string_view text) {
  constexpr std::array<std::string_view, 5> spaces{" ", "\t", "\r", "\n", "\xC2\xA0"};
  for (std::size_t previous_size = 0; previous_size != text.size();) {
    previous_size = text.size();
    for (const auto space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string(text);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);  // from_chars takes no plus sign.
  double number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size() || !std::isfinite(number))
    return {};
  return number;
}

std::string format_number(double number) { return std::format("{:.15g}", number); }

std::string format_bytes(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB"};
  std::size_t unit_index = 0;
  for (bytes /= 1024; bytes >= 1000 && unit_index + 1 < units.size(); bytes /= 1024) ++unit_index;
  return std::format("{:.{}f} {}", bytes, bytes < 10 ? 1 : 0, units.at(unit_index));
}

std::filesystem::path to_path(std::string_view text) {
#ifdef _WIN32
  return std::u8string(text.begin(), text.end());
#else
  return text;  // A POSIX file name need not be valid UTF-8.
#endif
}

std::string to_utf8(const std::filesystem::path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace thalweg
