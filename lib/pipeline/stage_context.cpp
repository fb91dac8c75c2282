#include "pipeline/stage_context.hpp"

#include "platform/strings.hpp"

namespace thalweg {

std::string StageContext::get_string(const Option& option) const {
  const auto values = get_strings(option);
  return values.empty() ? "" : values.back();
}

std::optional<double> StageContext::get_optional_number(const Option& option) const {
  return parse_number(get_string(option));
}

}  // namespace thalweg
