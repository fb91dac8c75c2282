#pragma once

#include <optional>
#include <string>

#include "connection.hpp"
#include "thalweg/job.hpp"
#include "thalweg/stamp.hpp"

namespace thalweg::gdal {

/// Returns the stamp of a product's inputs, through mosaics and other Thalweg products. There is none if
/// some input is not a file, as with a database. Throws an Error if the product is among its own inputs.
std::optional<std::string> get_input_stamp(const Connection& connection, const Job& job);

}  // namespace thalweg::gdal
