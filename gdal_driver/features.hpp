#pragma once

#include <memory>
#include <string>
#include <vector>

#include "result.hpp"

class OGRLayer;

namespace thalweg::gdal {

/// Moves the features out of an in-memory dataset. The features of a file are read on demand instead.
std::shared_ptr<Result> extract_features(const std::shared_ptr<GDALDataset>& dataset);

/// Creates layers over the result, each with its own cursor and filters.
std::vector<std::unique_ptr<OGRLayer>> create_layers(const std::shared_ptr<Result>& result);

/// Creates a layer that reports `message` on every read. GetLayerCount() cannot fail, and GDAL's programs
/// would treat zero layers as success.
std::unique_ptr<OGRLayer> create_failed_layer(const std::string& name, const std::string& message);

}  // namespace thalweg::gdal
