#pragma once

#include <string>
#include <vector>

#include "io/files/output_file.hpp"
#include "io/files/staging.hpp"
#include "job/output_request.hpp"

namespace thalweg {

constexpr const char* report_name = "report.json";

/// Returns the table that `request` gets in the GeoPackage `path`, or an empty name if `request` is not a
/// raster or `path` is not a GeoPackage.
std::string select_raster_table(const OutputRequest& request, const std::filesystem::path& path,
                                const Settings& settings);

/// Returns the files that writing `request` creates, where the user named the first.
std::vector<OutputFile> list_product_files(const OutputRequest& request, bool with_styles);

/// Returns the files of a map of `requests`.
std::vector<OutputFile> list_map_files(const std::vector<OutputRequest>& requests);

/// Returns a function that stages a file, unless it is a style that QGIS would apply to the user's layers.
AddFile bind_add_file(const Staging& staging);

}  // namespace thalweg
