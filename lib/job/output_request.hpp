#pragma once

#include <string>
#include <vector>

#include "io/common/destination.hpp"
#include "job/job_state.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// One product that a call is to write.
struct OutputRequest {
  const ProductDefinition* definition;
  Layout layout;
  std::string file_name;                 ///< Empty for an output in memory.
  MappedProduct mapped;                  ///< Filled in while the product is written, if it gets a style.
  std::shared_ptr<GDALDataset> dataset;  ///< The result, for an output in memory.
  std::string raster_table;              ///< Empty unless the output is a raster in a GeoPackage.
};

/// Throws an Error if the job's options are not valid for the product, or if the product has no such form as
/// `as_vector` asks for.
OutputRequest create_output_request(const JobState& job, std::string_view product_name, bool as_vector,
                                    const std::string& file_name = {});

/// Returns a destination in memory, with the metadata that every output carries.
Destination create_destination(const JobState& job, const OutputRequest& request);

/// Returns the options of every requested product. One that several products share is repeated.
std::vector<const Option*> list_options(const std::vector<OutputRequest>& requests);

}  // namespace thalweg
