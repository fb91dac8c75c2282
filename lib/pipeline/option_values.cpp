#include "pipeline/option_values.hpp"

#include "platform/strings.hpp"

namespace thalweg {

std::vector<std::string> get_option_values(const Settings& settings, const Option& option) {
  const auto entry = settings.values().find(option.name);
  if (entry != settings.values().end()) return entry->second;
  if (option.fallback.empty()) return {};
  return {option.fallback};
}

std::string get_option_value(const Settings& settings, const Option& option) {
  const auto values = get_option_values(settings, option);
  return values.empty() ? "" : values.back();
}

bool is_missing_option(const Settings& settings, const Option& option) {
  return option.required && get_option_values(settings, option).empty() &&
         !settings.values().contains(option.alternative);
}

bool is_input_name(const Option& option, std::string_view value) {
  using enum OptionKind;
  const OptionKind kind = option.kind;
  // A region that is found automatically by default also takes keywords.
  if (kind == region && option.fallback == "auto") {
    const std::string keyword = to_lower_case(trim(value));
    return keyword != "auto" && keyword != "none";
  }
  return kind == raster || kind == rasters || kind == points || kind == lines || kind == region ||
         (kind == number_or_file && !parse_number(trim(value)));
}

bool is_default_value(const Option& option, const std::string& value) {
  const auto number = parse_number(value);
  return value == option.fallback || (number && number == parse_number(option.fallback)) ||
         (value == "false" && option.fallback.empty());
}

}  // namespace thalweg
