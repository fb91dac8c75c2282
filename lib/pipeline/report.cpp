#include "pipeline/report.hpp"

#include <nlohmann/json.hpp>

#include "pipeline/option_values.hpp"
#include "platform/strings.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {

using Json = nlohmann::ordered_json;

std::string get_display_value(const Option& option, const std::string& value) {
  // GDAL also reads a CRS from a file. WKT and PROJ strings may hold slashes, but are no paths.
  const bool is_crs_file = option.name == "crs" && value.find_first_of("[+") == std::string::npos &&
                           value.find_first_of("/\\") != std::string::npos;
  return is_input_name(option, value) || is_crs_file ? get_display_name(value) : redact_secrets(value);
}

Report::Report() : root_(std::make_unique<Json>(Json::object())) {}
Report::Report(const std::string& json) : root_(std::make_unique<Json>(Json::parse(json))) {}
Report::Report(Report&& other) noexcept = default;
Report& Report::operator=(Report&& other) noexcept = default;
Report::~Report() = default;

Json& Report::get_node(std::string_view path) const {
  return path.empty() ? *root_ : (*root_)[Json::json_pointer("/" + std::string(path))];
}

void Report::set(std::string_view path, const Value& value) {
  Json& target = get_node(path);
  target = nullptr;
  std::visit(
      [&]<class T>(const T& alternative) {
        if constexpr (!std::is_same_v<T, std::monostate>) target = alternative;
      },
      value.data);
}

void Report::set(std::string_view path, const std::vector<double>& values) { get_node(path) = values; }

void Report::set_strings(std::string_view path, const std::vector<std::string>& texts) {
  Json& target = get_node(path) = Json::array();
  for (const std::string& text : texts) target.push_back(redact_secrets(text));
}

void Report::set_options(std::string_view path, const Settings& settings,
                         const std::vector<const Option*>& option_list, PathStyle path_style) {
  Json& target = get_node(path) = Json::object();
  for (const Option* option : option_list) {
    auto values = get_option_values(settings, *option);
    if (values.empty()) continue;
    const bool is_input = is_input_name(*option, values.back());
    const auto number =
        option->kind == OptionKind::text || is_input ? std::nullopt : parse_number(values.back());
    for (std::string& value : values) {
      value = path_style == PathStyle::file_name ? get_display_value(*option, value) : redact_secrets(value);
    }
    Json& value = target[option->name] = values.back();
    if (number) value = *number;
    if (number && option->kind == OptionKind::integer) value = static_cast<std::int64_t>(*number);
    if (option->kind == OptionKind::flag) value = values.back() == "true";
    if (is_repeatable(option->kind)) value = values;
  }
}

void Report::merge(const Report& other) { root_->update(*other.root_, true); }

std::string Report::to_json(std::string_view path, int indent) const {
  return get_node(path).dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace thalweg
