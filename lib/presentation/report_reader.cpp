#include "presentation/report_reader.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "platform/strings.hpp"

namespace thalweg {
namespace {

double convert_to_number(const nlohmann::ordered_json& value) {
  return value.is_number() ? value.get<double>() : NAN;
}

std::string convert_to_string(const nlohmann::ordered_json& value) {
  if (value.is_null()) return "";
  if (value.is_number()) return format_number(value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

ReportReader::ReportReader(const std::string& text)
    : node_(std::make_shared<const Json>(Json::parse(text))) {}

bool ReportReader::has_value(const std::string& path) const { return !find_value(path).is_null(); }

double ReportReader::get_number(const std::string& path) const { return convert_to_number(find_value(path)); }

std::vector<double> ReportReader::get_numbers(const std::string& path) const {
  std::vector<double> values;
  for (const Json& item : find_value(path)) values.push_back(convert_to_number(item));
  return values;
}

std::string ReportReader::get_string(const std::string& path) const {
  return convert_to_string(find_value(path));
}

std::vector<std::pair<std::string, std::string>> ReportReader::get_items(const std::string& path) const {
  std::vector<std::pair<std::string, std::string>> entries;
  for (const auto& item : find_value(path).items())
    entries.emplace_back(item.key(), convert_to_string(item.value()));
  return entries;
}

std::vector<ReportReader> ReportReader::get_objects(const std::string& path) const {
  std::vector<ReportReader> objects;
  for (const Json& item : find_value(path))
    objects.push_back(ReportReader(std::shared_ptr<const Json>(node_, &item)));
  return objects;
}

const ReportReader::Json& ReportReader::find_value(const std::string& path) const {
  static const Json null_value;
  const Json::json_pointer pointer("/" + path);
  return node_->contains(pointer) ? node_->at(pointer) : null_value;
}

}  // namespace thalweg
