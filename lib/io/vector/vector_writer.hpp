#pragma once

#include <memory>

#include "io/common/destination.hpp"
#include "io/vector/layer.hpp"
#include "platform/serial_queue.hpp"

class GDALDataset;
class GDALDriver;

namespace thalweg {

class FeatureSink;

/// Writes layers one after another, in one transaction where the format has them.
class VectorWriter {
 public:
  /// Throws an Error for an unknown creation option, or a format that cannot hold the features or CRS.
  VectorWriter(Destination destination, const Georeference& georeference, double metres_per_height_unit);
  VectorWriter(const VectorWriter&) = delete;
  VectorWriter& operator=(const VectorWriter&) = delete;
  ~VectorWriter();

  /// Replaces the default estimate of the file's size, which follows from that of the DEM.
  void set_expected_bytes(double bytes) { expected_bytes_ = bytes; }

  /// Lets a background thread store the features, while up to `bytes` of them wait. A failure to store one is
  /// then thrown by a later call.
  void set_queue_capacity(std::size_t bytes) { queue_.set_capacity(bytes); }

  /// Finishes the previous layer and creates the next. `heartbeat` is called between batches of features, and
  /// cancels by throwing.
  Layer create_layer(const std::string& name, Geometry geometry, const std::vector<Field>& fields,
                     const std::vector<Field>& inherited, const SerialQueue::Heartbeat& heartbeat);

  /// Returns the path of the file that holds the latest layer.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Closes the files and returns null, or returns the in-memory dataset.
  std::shared_ptr<GDALDataset> finish(const SerialQueue::Heartbeat& heartbeat);

 private:
  void open(const std::string& path);
  void finish_layer(const SerialQueue::Heartbeat& heartbeat);
  void close(const SerialQueue::Heartbeat& heartbeat);

  Destination destination_;
  const Georeference& georeference_;
  double metres_per_height_unit_;
  GDALDriver* driver_;
  double expected_bytes_ = static_cast<double>(georeference_.shape().cell_count());
  std::string path_;
  std::shared_ptr<GDALDataset> dataset_;
  bool in_transaction_ = false;
  std::unique_ptr<Layer::Writer> layer_;
  std::unique_ptr<FeatureSink> sink_;
  SerialQueue queue_;  ///< While it has tasks, only they may call `sink_` and `dataset_`.
};

}  // namespace thalweg
