#pragma once

#include <string>
#include <vector>

#include "io/files/staging.hpp"
#include "job/output_request.hpp"
#include "pipeline/plan.hpp"

namespace thalweg {

/// Implements Job::write().
std::vector<std::string> write_product_file(JobState& job, std::string_view product_name,
                                            const std::string& path);

// The declarations below are shared with maps, which write several product files.

Staging::Rules get_staging_rules(JobState& job, const std::vector<OutputRequest>& requests);

struct StagedWriteSettings {
  bool collects_styles = false;                    ///< Fills in each request's `mapped`.
  bool passes_creation_options_to_vectors = true;  ///< Rasters always get the `co` option.
  std::vector<OutputTask> extra_tasks;
  std::string main_file_name;  ///< Its path identifies the job when it resumes.
};

/// Computes `requests` and writes their files into `staging`, which the caller then commits.
void write_staged_files(JobState& job, std::vector<OutputRequest>& requests, const Staging& staging,
                        const StagedWriteSettings& settings);

}  // namespace thalweg
