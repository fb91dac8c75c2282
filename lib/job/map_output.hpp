#pragma once

#include <string>
#include <vector>

#include "job/job_state.hpp"

namespace thalweg {

/// Implements Job::map(). Each of `name_lists` is one product's name, or several separated by commas.
std::vector<std::string> write_map(JobState& job, const std::string& output_directory,
                                   const std::vector<std::string>& name_lists);

}  // namespace thalweg
