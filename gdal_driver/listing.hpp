#pragma once

#include <memory>

#include "connection.hpp"

class GDALDataset;

namespace thalweg::gdal {

/// Opens a dataset with a subdataset for each raster product whose required options are set. Its metadata
/// lists the other products.
std::unique_ptr<GDALDataset> open_listing(const Connection& connection);

}  // namespace thalweg::gdal
