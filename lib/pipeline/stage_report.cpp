#include "pipeline/stage_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "thalweg/error.hpp"

namespace thalweg {

bool StageReport::add_notice(const Message& message) {
  if (std::ranges::contains(notices, message)) return false;
  notices.push_back(message);
  return true;
}

void StageReport::merge(const StageReport& other) {
  entries.merge(other.entries);
  for (const Message& notice : other.notices) add_notice(notice);
  used_options.insert(other.used_options.begin(), other.used_options.end());
}

std::string StageReport::serialize() const {
  auto messages = nlohmann::ordered_json::array();
  for (const Message& notice : notices) {
    auto& parts = messages.emplace_back(nlohmann::ordered_json::array());
    for (const auto& [text, option] : notice.parts()) parts.push_back({{"text", text}, {"option", option}});
  }
  const nlohmann::ordered_json root{
      {"entries", entries.to_json("", -1)}, {"notices", messages}, {"used_options", used_options}};
  return root.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

StageReport StageReport::deserialize(const std::string& json) try {
  const auto root = nlohmann::ordered_json::parse(json);
  StageReport report{.entries = Report(root.at("entries").get<std::string>())};
  root.at("used_options").get_to(report.used_options);
  for (const auto& parts : root.at("notices")) {
    Message& notice = report.notices.emplace_back();
    for (const auto& part : parts) {
      const auto text = part.at("text").get<std::string>();
      const auto option = part.at("option").get<std::string>();
      notice += option.empty() ? Message(text) : Message::option(option, text);
    }
  }
  return report;
} catch (const nlohmann::ordered_json::exception&) {
  throw Error("a checkpoint's report is damaged");
}

}  // namespace thalweg
