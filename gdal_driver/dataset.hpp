#pragma once

#include <memory>

#include "connection.hpp"

class GDALDataset;

namespace thalweg::gdal {

/// A read-only product, with bands, layers or both. It computes nothing until it is read.
std::unique_ptr<GDALDataset> open_product(const Connection& connection, bool with_bands, bool with_layers);

}  // namespace thalweg::gdal
