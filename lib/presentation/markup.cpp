#include "presentation/markup.hpp"

#include <cpl_string.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace thalweg {
namespace {

/// Copies a string that GDAL allocated, and frees it.
std::string take_gdal_string(char* text) {
  return std::unique_ptr<char, decltype(&VSIFree)>(text, VSIFree).get();
}

}  // namespace

std::string escape_markup(const std::string& text) {
  return take_gdal_string(CPLEscapeString(text.c_str(), -1, CPLES_XML));
}

std::string make_data_url(const std::string& media_type, const std::string& content) {
  return "data:" + media_type + ";base64," +
         take_gdal_string(CPLBase64Encode(static_cast<int>(content.size()),
                                          reinterpret_cast<const GByte*>(content.data())));
}

std::string fill_template(std::string_view pattern,
                          std::initializer_list<std::pair<std::string_view, std::string>> replacements) {
  std::string text;
  for (std::size_t open_index = 0; (open_index = pattern.find("{{")) != std::string_view::npos;) {
    const std::size_t close_index = pattern.find("}}", open_index);
    const std::string_view name = pattern.substr(open_index + 2, close_index - open_index - 2);
    const auto* entry = std::find_if(replacements.begin(), replacements.end(),
                                     [&](const auto& replacement) { return replacement.first == name; });
    if (entry == replacements.end())
      throw std::logic_error("no replacement for the placeholder " + std::string(name));
    text.append(pattern.substr(0, open_index)).append(entry->second);
    pattern.remove_prefix(close_index + 2);
  }
  return text.append(pattern);
}

std::string format_digits(double value, int significant_digits) {
  return CPLSPrintf(("%." + std::to_string(significant_digits) + "g").c_str(), value);
}

std::string format_for_display(double value) {
  const double magnitude = std::abs(value);
  if (!(magnitude >= 999.5 && magnitude < 1e15)) return format_digits(value, 3);
  std::string text = std::to_string(std::llround(magnitude));
  for (auto index = std::ssize(text) - 3; index > 0; index -= 3) text.insert(index, ",");
  return value < 0 ? "-" + text : text;
}

std::string format_unit(std::string unit) {
  if (unit.ends_with("m2")) unit.replace(unit.size() - 1, 1, "²");
  return unit == "degree" ? "°" : unit;
}

double round_up_to_step(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * decade >= value) return multiple * decade;
  }
  return 10 * decade;
}

}  // namespace thalweg
