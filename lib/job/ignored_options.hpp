#pragma once

#include <vector>

#include "job/output_request.hpp"

namespace thalweg {

/// Logs a notice for each of `candidates` that the user changed from its default and that has no effect on
/// the requested products, and for each drainage option in a map with a water product.
/// Call it after the products are written.
void report_ignored_options(JobState& job, const std::vector<OutputRequest>& requests,
                            const std::vector<const Option*>& candidates);

}  // namespace thalweg
