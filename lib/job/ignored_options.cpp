#include "job/ignored_options.hpp"

#include <algorithm>

#include "platform/strings.hpp"
#include "products/channels.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

const Option* find_option_by_name(const std::vector<const Option*>& options, const std::string& name) {
  const auto option = std::ranges::find(options, name, &Option::name);
  return option == options.end() ? nullptr : *option;
}

/// Returns whether any requested product can depend on the option `name`.
bool affects_any_product(const std::vector<OutputRequest>& requests, const std::string& name) {
  // These belong to no product. An output reads the creation options if it receives them.
  if (name == creation_option.name) return true;
  return std::ranges::any_of(requests, [&](const OutputRequest& request) {
    const Product& requested = request.definition->product;
    const Option* option = find_option_by_name(requested.options, name);
    return option != nullptr && !is_unaffected_by_segmentation(requested, *option);
  });
}

}  // namespace

void report_ignored_options(JobState& job, const std::vector<OutputRequest>& requests,
                            const std::vector<const Option*>& candidates) {
  std::vector<std::string> product_names;
  product_names.reserve(requests.size());
  for (const OutputRequest& request : requests) product_names.push_back(request.definition->product.name);
  const auto product_options = list_options(requests);
  for (const auto& [name, values] : job.settings.values()) {
    // The job and the Dem read these themselves, not through a stage.
    const bool is_job_option =
        name != creation_option.name && find_option_by_name(job_options(), name) != nullptr;
    if (is_job_option || find_option_by_name(get_dem_options(), name) != nullptr) continue;
    const Option* candidate = find_option_by_name(candidates, name);
    // Products may have different defaults for one name, so a requested product's own option comes first.
    const Option* product_option = find_option_by_name(product_options, name);
    if (candidate == nullptr ||
        is_default_value(product_option != nullptr ? *product_option : *candidate, values.back())) {
      continue;
    }
    const bool is_used = job.monitor.was_option_used(name);
    if (is_used && affects_any_product(requests, name)) continue;
    job.monitor.log_notice(
        "ignored " + Message::option(name) + ", which has no effect on " + join(product_names, ", ") +
        (product_option != nullptr && !is_used ? " with the other options as they are" : ""));
  }
}

}  // namespace thalweg
