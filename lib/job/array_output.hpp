#pragma once

#include <string_view>
#include <vector>

#include "job/job_state.hpp"
#include "thalweg/array.hpp"
#include "thalweg/feature_table.hpp"

namespace thalweg {

/// Implements Job::compute_array().
RasterArray compute_raster_array(JobState& job, std::string_view product_name);

/// Implements Job::compute_features().
std::vector<FeatureTable> compute_feature_tables(JobState& job, std::string_view product_name);

}  // namespace thalweg
