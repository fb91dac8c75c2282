#pragma once

#include <memory>
#include <string_view>

#include "job/job_state.hpp"

namespace thalweg {

/// Implements Job::raster() and Job::features(). If the job needs tiles, the dataset reads from a temporary
/// file, whose disk space is freed when the dataset is closed.
std::shared_ptr<GDALDataset> compute_dataset(JobState& job, std::string_view product_name, bool as_vector);

}  // namespace thalweg
