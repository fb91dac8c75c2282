#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "thalweg/export.hpp"

namespace thalweg {

/// Returns a fingerprint that changes whenever the file is rewritten, replaced or removed. It is empty if
/// the file does not exist.
THALWEG_EXPORT std::string file_stamp(const std::string& name);

/// Returns the fingerprint of a THALWEG: name, whose DEM is relative to `directory` unless that is empty.
using ProductStamp =
    std::function<std::optional<std::string>(const std::string& name, const std::string& directory)>;

/// Returns the fingerprint of a dataset and of the `files` that it reads, a mosaic's sources included.
/// Returns nothing if some input is not a file, such as a database.
THALWEG_EXPORT std::optional<std::string> input_stamp(const std::string& dataset,
                                                      const std::vector<std::string>& files,
                                                      const ProductStamp& product_stamp = {});

}  // namespace thalweg
