#pragma once

#include <ogr_feature.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

class GDALDataset;

namespace thalweg::gdal {

/// An immutable vector layer without a cursor, which any number of readers can share.
struct FeatureList {
  std::shared_ptr<OGRFeatureDefn> definition;
  GIntBig feature_count = 0;
  /// Returns the feature with an id from 1 to `feature_count`. Thread-safe.
  std::function<std::shared_ptr<OGRFeature>(GIntBig id)> get_feature;
};

/// A finished product: a raster or layers. A tiled job's result is backed by a file.
struct Result {
  std::shared_ptr<GDALDataset> raster;
  std::vector<FeatureList> layers;
  std::size_t bytes = 0;
  /// Guards the datasets and CRSs, which are not thread-safe in GDAL.
  std::mutex mutex;
};

}  // namespace thalweg::gdal
