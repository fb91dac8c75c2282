#include "thalweg/settings.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "io/raster/registered_array.hpp"
#include "platform/strings.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

using Json = nlohmann::ordered_json;

const Option& find_option(std::string_view raw_name) {
  const std::string name = normalize_name(raw_name);
  std::vector<std::string> names;
  for (const Option* option : options()) {
    if (option->name == name) return *option;
    names.push_back(option->name);
  }
  names.emplace_back("products");
  throw Error(std::format("there is no option \"{}\"", raw_name),
              std::format("did you mean {}?", find_nearest_name(name, names)));
}

bool is_in_range(const Option& option, double number) {
  constexpr double max_exact_integer = 9007199254740992;
  if (option.kind == OptionKind::integer &&
      (number != std::floor(number) || std::abs(number) > max_exact_integer)) {
    return false;
  }
  return number <= option.maximum.value_or(INFINITY) && number >= option.minimum.value_or(-INFINITY) &&
         !(option.above_minimum && number == option.minimum);
}

std::string describe_range(const Option& option) {
  std::string text = option.kind == OptionKind::integer ? "a whole number" : "a number";
  if (option.minimum) text += (option.above_minimum ? " above " : " from ") + format_number(*option.minimum);
  if (option.maximum) text += " up to " + format_number(*option.maximum);
  if (!option.unit.empty()) text += " (" + option.unit + ")";
  for (const auto& keyword : option.choices) text += ", or " + keyword;
  return text;
}

/// Returns the value in its canonical spelling. Throws an Error if it is invalid for the option.
std::string validate_value(const Option& option, std::string_view raw_value) {
  const auto require = [&](bool is_valid, const std::string& expected) {
    if (!is_valid)
      throw Error(Message::option(option.name) + std::format(" takes {}, not \"{}\"", expected, raw_value));
  };
  require(!trim(raw_value).empty() && !raw_value.contains('\0'), "a value");
  if (is_input_name(option, raw_value) || &option == &scratch_option) return std::string(raw_value);
  std::string value = trim(raw_value);
  std::string normalized = normalize_name(value);
  // NaN is always nodata, so this value only overrides a job file's.
  if (option.name == "nodata" && to_lower_case(value) == "nan") return "nan";
  if (&option == &device_option) {
    const bool is_index = value.size() < 5 && value.find_first_not_of("0123456789") == std::string::npos;
    require(is_index || normalized == "auto" || normalized == "cpu" || normalized == "gpu",
            "auto, cpu, gpu or an index");
    return normalized;
  }
  if (&option == &memory_option) require(parse_bytes(value).has_value(), "a size such as 2G or 512M");
  if (&option == &creation_option) require(value.find('=', 1) != std::string::npos, "KEY=VALUE");
  switch (option.kind) {
    case OptionKind::flag: {
      const bool is_true = normalized == "true" || normalized == "yes" || normalized == "on" || value == "1";
      require(is_true || normalized == "false" || normalized == "no" || normalized == "off" || value == "0",
              "true or false");
      return is_true ? "true" : "false";
    }
    case OptionKind::choice: {
      const auto choice = std::ranges::find(option.choices, normalized, normalize_name);
      require(choice != option.choices.end(), "one of " + join(option.choices, ", "));
      return *choice;
    }
    case OptionKind::integer:
    case OptionKind::number:
    case OptionKind::number_or_file: {
      if (std::ranges::contains(option.choices, normalized)) return normalized;
      require(!value.contains(','), "a number without commas, such as 1234.5");
      const auto number = parse_number(value);
      require(number && is_in_range(option, *number), describe_range(option));
      return value;
    }
    case OptionKind::region:  // A keyword, since the name of an input was returned above.
      return normalized;
    default:
      return value;
  }
}

Json parse_job_file(const std::string& path) {
  std::error_code error_code;
  std::ifstream file(to_path(path), std::ios::binary);
  if (!file || std::filesystem::is_directory(to_path(path), error_code))
    throw Error("cannot open it", "check its name");
  std::set<std::string> keys;
  const auto check_event = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > 2) throw Error("its values nest too deeply", "write {\"option\": value, ...}");
    if (event == Json::parse_event_t::key && !keys.insert(normalize_name(parsed.get<std::string>())).second) {
      throw Error(parsed.get<std::string>() + " is given twice", "keep one");
    }
    return true;
  };
  try {
    auto job = Json::parse(file, check_event, true, /*ignore_comments=*/true);
    if (!job.is_object()) throw Error("it holds no object", "write {\"option\": value, ...}");
    return job;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error("it is not JSON in UTF-8: " + std::string(reason.substr(reason.find("] ") + 2, 300)));
  }
}

std::vector<std::string> get_raw_values(const std::string& key, const Json& value) {
  std::vector<std::string> values;
  for (const Json& item : value.is_array() ? value : Json::array({value})) {
    if (item.is_structured()) throw Error(key + " takes a plain value");
    if (!item.is_null()) values.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return values;
}

/// Resolves `name` against the job file's directory, unless it may be one of GDAL's connection strings.
std::string resolve_job_path(const std::string& job_file, const std::string& name) {
  const auto path = to_path(job_file).parent_path() / to_path(name);
  std::error_code error_code;
  return !name.contains(':') || std::filesystem::exists(path, error_code) ? to_utf8(path) : name;
}

}  // namespace

Settings& Settings::set(std::string_view name, std::string_view value) {
  const Option& option = find_option(name);
  std::string valid_value = validate_value(option, value);
  auto& values = values_[option.name];
  if (!is_repeatable(option.kind)) values.clear();
  values.push_back(std::move(valid_value));
  std::erase(loaded_names_, option.name);
  if (!is_repeatable(option.kind)) arrays_.erase(option.name);
  return *this;
}

Settings& Settings::set_array(std::string_view name, const InputArray& array) {
  const Option& option = find_option(name);
  if (option.kind != OptionKind::raster && option.kind != OptionKind::rasters &&
      option.kind != OptionKind::region && option.kind != OptionKind::number_or_file) {
    throw Error(Message::option(option.name) + " takes no array");
  }
  auto registered = std::make_shared<const RegisteredArray>(option.name, array);
  // A repeatable option holds one array at most.
  if (arrays_.contains(option.name)) std::erase(values_[option.name], arrays_[option.name]->name());
  set(option.name, registered->name());
  arrays_[option.name] = std::move(registered);
  return *this;
}

Settings& Settings::load(const std::string& job_file) {
  job_file_ = job_file;
  try {
    const Json job = parse_job_file(job_file);
    for (const auto& [key, value] : job.items()) {
      const auto values = get_raw_values(key, value);
      if (normalize_name(key) == "products") {
        listed_products_ = values;
        continue;
      }
      const Option& option = find_option(key);
      if (values.size() > 1 && !is_repeatable(option.kind)) throw Error(key + " takes one value");
      if (values_.contains(option.name)) continue;
      for (const auto& text : values) {
        set(key, (is_input_name(option, text) || &option == &scratch_option) && !text.empty()
                     ? resolve_job_path(job_file, text)
                     : text);
      }
      loaded_names_.push_back(option.name);
    }
  } catch (const Error& error) {
    throw Error(std::format("job file {}: ", job_file) + error.cause(), error.remedy());
  }
  return *this;
}

void Settings::check_values(const Product& requested) const {
  for (const Option* option : requested.options) {
    const auto values = get_option_values(*this, *option);
    if (is_missing_option(*this, *option)) {
      throw Error(requested.name + " needs " + Message::option(option->name) +
                  (option->alternative.empty() ? Message() : " or " + Message::option(option->alternative)));
    }
    // set() checked only the constraints that all options of this name share.
    for (const auto& value : values) validate_value(*option, value);
  }
}

void Settings::check(const std::vector<const Product*>& requested) const {
  std::set<std::string> used_names(loaded_names_.begin(), loaded_names_.end());
  for (const Option* option : job_options()) used_names.insert(option->name);
  std::vector<std::string> names;
  for (const Product* product : requested) {
    names.push_back(product->name);
    check_values(*product);
    for (const Option* option : product->options) used_names.insert(option->name);
  }
  for (const auto& [name, values] : values_) {
    const Option& option = find_option(name);
    if (!used_names.contains(name) && !is_default_value(option, values.back())) {
      throw Error(Message::option(name) + " has no bearing on " + join(names, ", "),
                  "omit it, or request a product that takes it");
    }
  }
}

}  // namespace thalweg
