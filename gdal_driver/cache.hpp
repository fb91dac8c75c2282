#pragma once

#include <memory>
#include <string>

#include "connection.hpp"
#include "host.hpp"
#include "result.hpp"

namespace thalweg::gdal {

/// A job for one DEM and one set of options, shared between datasets.
struct CachedJob;

/// The product that a connection names. The constructor opens the DEM, and reads no cell.
class Request {
 public:
  explicit Request(const Connection& connection);

  [[nodiscard]] const Product& product() const { return *connection_.product; }
  /// See Job::outline. Must be called before the result is requested.
  [[nodiscard]] std::shared_ptr<GDALDataset> create_metadata_dataset() const;

  /// Returns the result from the process's cache, or else computes it.
  std::shared_ptr<Result> get_or_compute_result(bool as_vector, const HostProgress& progress_callback);

 private:
  Connection connection_;
  Settings settings_;
  std::string stamp_at_opening_;
  std::shared_ptr<CachedJob> opened_job_;  ///< Null once the first result has been requested.
};

/// Empties the cache without freeing its entries: by the time that GDAL unloads a driver, OpenCL and the
/// drivers of the cached datasets may be gone.
void abandon_cache();

}  // namespace thalweg::gdal
