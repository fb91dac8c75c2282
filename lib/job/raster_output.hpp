#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "io/raster/raster_writer.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// Writes the bands of one raster, with its preview and overviews, on the caller's thread or in the
/// background.
class RasterOutput {
 public:
  /// When write_band() returns.
  enum class WriteMode {
    synchronous,        ///< After the band is written.
    asynchronous_copy,  ///< After the source is copied.
    asynchronous        ///< At once; the source is read in the background.
  };

  /// `mapped`, unless null, receives the preview.
  RasterOutput(const Destination& destination, const Georeference& georeference, const Layout& layout,
               MappedProduct* mapped);
  RasterOutput(const RasterOutput&) = delete;
  RasterOutput& operator=(const RasterOutput&) = delete;
  ~RasterOutput();

  [[nodiscard]] bool has_bands() const { return started_band_count_ > 0; }
  [[nodiscard]] bool is_next_band_last() const { return started_band_count_ + 1 == band_count_; }

  /// Writes the next band from `source`, whose values are of `source_type`. The last band closes the raster.
  void write_band(Storage source_type, RowSource source, const Progress& progress, WriteMode mode);

  /// Waits for the last band, while `heartbeat` can cancel by throwing. Returns the dataset of a raster in
  /// memory, and otherwise null.
  std::shared_ptr<GDALDataset> finish(const std::function<void()>& heartbeat);

 private:
  void wait_for_band(const std::function<void()>& heartbeat);

  std::string display_name_;
  Shape shape_;
  int band_count_;
  MappedProduct* mapped_;
  std::optional<PreviewSampler> sampler_;
  RasterWriter writer_;
  int started_band_count_ = 0;
  std::shared_ptr<GDALDataset> dataset_;
  std::atomic<bool> is_cancelled_ = false;
  std::future<void> background_write_;
};

}  // namespace thalweg
