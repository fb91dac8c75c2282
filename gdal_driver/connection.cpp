#include "connection.hpp"

#include <cpl_port.h>

#include <algorithm>

#include "paths.hpp"
#include "thalweg/error.hpp"

namespace thalweg::gdal {
namespace {

constexpr std::string_view prefix = "THALWEG:";

[[noreturn]] void throw_syntax_error(const std::string& cause) {
  throw Error(cause, "write THALWEG:PRODUCT,KEY=value:DEM, and quote a value that holds a comma or a colon");
}

/// Removes and returns what comes before the first of `delimiters`.
std::string consume_until(std::string_view& remaining, std::string_view delimiters) {
  const std::string token(remaining.substr(0, remaining.find_first_of(delimiters)));
  remaining.remove_prefix(token.size());
  return token;
}

/// Removes and returns a quoted value, in which a quote is written twice.
std::string consume_quoted(std::string_view& remaining) {
  std::string value;
  while (true) {
    remaining.remove_prefix(1);
    value += consume_until(remaining, "\"");
    if (remaining.empty()) throw_syntax_error("a quote is not closed");
    remaining.remove_prefix(1);
    if (!remaining.starts_with('"')) return value;
    value += '"';
  }
}

std::string quote_value(const std::string& value) {
  std::string quoted = "\"";
  for (const char character : value) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

bool is_authority(const std::string& value) {
  return EQUAL(value.c_str(), "EPSG") || EQUAL(value.c_str(), "ESRI");
}

std::string consume_value(std::string_view& remaining, const std::string& key) {
  if (remaining.starts_with('"')) return consume_quoted(remaining);
  std::string value = consume_until(remaining, ",:");
  // crs=EPSG:4326 needs no quotes, since an authority alone is not a CRS.
  if (EQUAL(key.c_str(), "crs") && is_authority(value) && remaining.starts_with(':')) {
    remaining.remove_prefix(1);
    value += ":" + consume_until(remaining, ",:");
  }
  return value;
}

const Product* find_product(const std::string& name) {
  try {
    return &product(name);
  } catch (const Error&) {
    return nullptr;
  }
}

std::string make_absolute_if_file(const std::string& name) {
  std::error_code error_code;
  const auto path = std::filesystem::absolute(from_utf8(name), error_code);
  return std::filesystem::exists(path, error_code) && !from_utf8(name).has_root_directory() ? to_utf8(path)
                                                                                            : name;
}

/// Returns whether Settings treats `a` and `b` as the same option name.
bool is_same_key(const std::string& a, const std::string& b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) {
    return std::tolower(x == '_' ? '-' : x) == std::tolower(y == '_' ? '-' : y);
  });
}

const Option* find_option(const std::string& key) {
  const auto match =
      std::ranges::find_if(options(), [&](const Option* option) { return is_same_key(option->name, key); });
  return match == options().end() ? nullptr : *match;
}

bool may_name_file(const std::string& key) {
  using enum OptionKind;
  const Option* option = find_option(key);
  if (option == nullptr) return is_same_key(key, "config");
  const OptionKind kind = option->kind;
  return kind == raster || kind == points || kind == lines || kind == region || kind == number_or_file;
}

}  // namespace

bool is_file_output_option(const Option& option) {
  return option.name == "co" || option.name == "overwrite" || option.name == "qml" ||
         option.name == "scheduler";
}

bool Connection::has_prefix(std::string_view name) {
  return is_same_key(std::string(name.substr(0, prefix.size())), std::string(prefix));
}

Connection Connection::parse(std::string_view name) {
  const std::string_view body = name.substr(prefix.size());
  std::string_view remaining = body;
  Connection parsed;
  const std::string product_name = consume_until(remaining, ",:");
  if (!remaining.empty()) parsed.product = find_product(product_name);
  if (parsed.product == nullptr) {
    remaining = body;
  } else {
    while (remaining.starts_with(',')) {
      remaining.remove_prefix(1);
      std::string key = consume_until(remaining, "=,:");
      if (key.empty()) throw_syntax_error("an option has no name");
      const bool has_value = remaining.starts_with('=');
      if (has_value) remaining.remove_prefix(1);
      std::string value = has_value ? consume_value(remaining, key) : "true";
      parsed.options.emplace_back(std::move(key), std::move(value));
    }
    if (!remaining.starts_with(':')) throw_syntax_error("no DEM follows the options");
    remaining.remove_prefix(1);
  }
  if (remaining.starts_with('"')) {
    parsed.dem = consume_quoted(remaining);
    if (!remaining.empty()) throw_syntax_error("text follows the DEM's closing quote");
  } else {
    parsed.dem = remaining;
  }
  if (parsed.dem.empty()) throw_syntax_error("the DEM's name is missing");
  return parsed;
}

std::string Connection::format_name() const {
  std::string name(prefix);
  if (product == nullptr) return name + quote_value(dem);
  name += product->name;
  for (const auto& [key, value] : options) {
    const bool needs_no_quotes = value.find_first_of(",:\"") == std::string::npos && !is_authority(value);
    name += "," + key + "=" + (needs_no_quotes ? value : quote_value(value));
  }
  return name + ":" + (dem.starts_with('"') ? quote_value(dem) : dem);
}

Connection Connection::with_absolute_paths() const {
  Connection result = *this;
  result.dem = make_absolute_if_file(dem);
  for (auto& [key, value] : result.options) {
    if (may_name_file(key)) value = make_absolute_if_file(value);
  }
  return result;
}

Settings Connection::create_settings() const {
  Settings result;
  std::vector<std::string> job_files;
  for (const auto& [key, value] : options) {
    if (is_same_key(key, "config")) {
      job_files.push_back(value);
      continue;
    }
    if (const Option* option = find_option(key); option != nullptr && is_file_output_option(*option)) {
      throw Error(key + " is for writing files", "leave it to the program that writes them");
    }
    // A VRT may repeat an option, so only a second, different value is an error.
    const Settings::Values previous_values = result.values();
    result.set(key, value);
    for (const auto& [name, values] : previous_values) {
      if (values.front() != result.values().at(name).front())
        throw Error(key + " is given twice", "keep one");
    }
  }
  for (const auto& job_file : job_files) result.load(job_file);
  return result;
}

}  // namespace thalweg::gdal
