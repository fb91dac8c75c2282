#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "thalweg/array.hpp"
#include "thalweg/catalogue.hpp"
#include "thalweg/devices.hpp"
#include "thalweg/error.hpp"
#include "thalweg/feature_table.hpp"
#include "thalweg/settings.hpp"

class GDALDataset;

namespace thalweg {

struct JobState;

/// A job's callbacks. Any of them may be empty. Calls may come from any thread, but never
/// overlap.
struct Watcher {
  /// Receives the fraction completed, from 0 to 1, and the running stage. Returning false throws Cancelled.
  std::function<bool(double fraction, std::string_view stage)> progress;
  /// Receives messages for the user, such as a change of device.
  std::function<void(std::string_view message)> notice;
  /// Spells the options that notices name. If empty, they are spelled as on the command line.
  OptionFormatter format_option;
};

/// The same as devices().
THALWEG_EXPORT std::vector<DeviceInfo> prepared_devices();

/// One DEM with a set of options. Names are UTF-8, and failures throw Error.
/// Use a job from one thread at a time.
class THALWEG_EXPORT Job {
 public:
  /// Opens `dem`, which is anything that GDAL reads as a raster. Reads no cell and touches no OpenCL.
  explicit Job(const std::string& dem, const Settings& settings = {});
  /// Uses an array as the DEM; ArrayView states how long its cells must live. Throws an Error if its shape,
  /// type or georeference is invalid.
  explicit Job(const InputArray& dem, const Settings& settings = {});
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  void watch(Watcher watcher);

  /// Replaces the options for later calls, and frees only the cached stages that depend on a changed one.
  /// Throws an Error if that is an option which says how to read the DEM, such as `crs`.
  void set_settings(const Settings& settings);

  /// Returns whether a file that the job has read was changed since. Calls throw an Error once the DEM has
  /// changed, so a long-lived caller then constructs another job.
  [[nodiscard]] bool has_input_changed() const;

  /// Caches every stage's result, so that later calls reuse it. Otherwise each result is freed as soon as
  /// the current call no longer needs it. Passing false frees the cached results.
  void keep_stages(bool keep);
  /// Returns an estimate of the memory that the cached results hold.
  [[nodiscard]] std::size_t kept_bytes() const;

  /// Writes one product, in the format that the extension of `path` names. Returns the paths
  /// written, which are several in some formats.
  std::vector<std::string> write(std::string_view product, const std::string& path);

  /// Writes products and their report into `output_directory`, and returns the files' paths. An empty list
  /// selects the job file's products, or else the default map; "all" selects every product whose
  /// required options are set.
  std::vector<std::string> map(const std::string& output_directory,
                               const std::vector<std::string>& products = {});

  /// Returns a raster product as arrays. They are held in memory even if the job needs tiles.
  [[nodiscard]] RasterArray compute_array(std::string_view product);
  /// Returns the layers of a vector product, or of one that is `also_vector`.
  [[nodiscard]] std::vector<FeatureTable> compute_features(std::string_view product);

  /// Returns a raster product's size, grid, CRS, metadata and bands, in a dataset whose cells are all nodata
  /// and take no memory. Computes nothing.
  [[nodiscard]] std::shared_ptr<GDALDataset> outline(std::string_view product) const;
  /// Return a product as a GDAL dataset, which reads from a temporary file if the job needs tiles.
  [[nodiscard]] std::shared_ptr<GDALDataset> raster(std::string_view product);
  [[nodiscard]] std::shared_ptr<GDALDataset> features(std::string_view product);

  /// Returns the files that a product reads: the DEM's, with its sidecars and sources, and those that
  /// options name.
  [[nodiscard]] std::vector<std::string> input_files(std::string_view product) const;

  /// Returns the report of the latest call that computed products, as JSON. It covers the stages that the
  /// call used, cached ones included, and nothing of earlier calls.
  [[nodiscard]] std::string report() const;

 private:
  std::unique_ptr<JobState> state_;
};

}  // namespace thalweg
