#pragma once

// GDAL helpers that the readers and writers share.

#include <cpl_error.h>
#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <memory>
#include <string>

#include "io/common/georeference.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// Captures this thread's GDAL messages until it is destroyed, and records the first failure and the first
/// warning. Some drivers report a failure in no other way.
class GdalErrors {
 public:
  GdalErrors();
  GdalErrors(const GdalErrors&) = delete;
  GdalErrors& operator=(const GdalErrors&) = delete;
  ~GdalErrors();

  /// Calls fail() if `succeeded` is false, if GDAL reported a failure, or if has_disk_error().
  void check(bool succeeded, const Message& cause, const Message& remedy = {}) const;
  /// Throws an Error with the reason appended to `cause`. After a disk error, the reason is the system's
  /// message, and advice about the disk replaces `remedy`. Otherwise the reason is GDAL's message.
  [[noreturn]] void fail(const Message& cause, const Message& remedy = {}) const;

  /// Returns whether a system call failed for lack of space or quota, or with an I/O error.
  [[nodiscard]] bool has_disk_error() const { return get_disk_error() != 0; }
  /// Returns the message of GDAL's first failure, on one line; empty if there was none.
  [[nodiscard]] const std::string& get_failure() const { return failure_; }

 private:
  [[nodiscard]] int get_disk_error() const;
  static void CPL_STDCALL record_message(CPLErr level, CPLErrorNum number, const char* message);

  std::string failure_;
  std::string warning_;
  int disk_error_ = 0;  ///< An errno value, saved because later system calls overwrite errno.
};

/// Returns null if this build of GDAL lacks the driver.
GDALDriver* find_driver_by_name(const char* name);

/// Returns the driver that writes files with the extension of `path`, or null. `capability` is
/// GDAL_DCAP_RASTER or GDAL_DCAP_VECTOR.
GDALDriver* find_output_driver(const std::string& path, const char* capability);

/// Stops `dataset`, which may be null, from writing an .aux.xml file when it closes. GDAL 3.10 would write
/// one for a GeoPackage that was only read.
void disable_sidecar_saving(GDALDataset* dataset);

/// Opens a dataset read-only, or returns null. `open_flags` is GDAL_OF_RASTER or GDAL_OF_VECTOR.
GDALDatasetUniquePtr try_open_dataset(const std::string& name, unsigned open_flags);
/// Opens a dataset read-only, or throws an Error.
GDALDatasetUniquePtr open_dataset(const std::string& name, unsigned open_flags);

/// Returns a single-band dataset that aliases the caller's cells, with the grid and CRS of the DEM's `rows`.
/// `pitch` is the number of cells from one row to the next.
GDALDatasetUniquePtr wrap_cells(const Georeference& georeference, RowRange rows, void* first_cell,
                                GDALDataType type, std::size_t pitch);

/// Returns null if either CRS is absent or local, or if they are equal. Throws an Error that names
/// `source_name` if PROJ finds no transformation.
std::unique_ptr<OGRCoordinateTransformation> create_crs_transformation(const OGRSpatialReference* source_crs,
                                                                       const OGRSpatialReference* target_crs,
                                                                       const std::string& source_name);

}  // namespace thalweg
