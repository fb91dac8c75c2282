#pragma once

#include <functional>
#include <span>

#include "io/vector/feature_batch.hpp"
#include "io/vector/layer.hpp"

namespace thalweg {

/// Converts features from grid coordinates to the file's, and passes them on in batches.
class Layer::Writer {
 public:
  using BatchConsumer = std::function<void(FeatureBatch)>;

  Writer(const Georeference& georeference, double metres_per_unit, bool has_z, std::size_t field_count,
         BatchConsumer consume_batch);

  /// Passes on the features of an incomplete batch.
  void flush();

 private:
  friend class Layer;

  /// `shift` is the columns to add to bring the vertex onto the raster's own grid.
  void add_vertex(const GridPoint& vertex, double shift);
  /// `repeat_first` appends the first vertex, which closes a ring or makes a line of a single vertex.
  void add_curve(std::span<const GridPoint> vertices, bool repeat_first, double shift);
  /// Ends a feature whose geometry has been added.
  void add_feature(FeatureBatch::Kind kind, const Row& values, const Row& inherited);

  const Georeference& georeference_;
  double metres_per_unit_;
  bool has_z_;
  std::size_t field_count_;
  BatchConsumer consume_batch_;
  FeatureBatch batch_;
};

}  // namespace thalweg
