#pragma once

#include <optional>

#include "io/vector/vector_writer.hpp"
#include "job/raster_output.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "presentation/finished_map.hpp"

namespace thalweg {

/// Forwards a product to the raster or vector writer. No file is created before the first write.
class ProductOutput final : public Output {
 public:
  /// `mapped`, unless null, receives the data for styles and images. `is_merged` says that the
  /// file will be merged into an existing GeoPackage. `dependencies` are the product's.
  ProductOutput(StageContext& stage, const Dependencies& dependencies, const Destination& destination,
                Layout layout, MappedProduct* mapped, bool is_merged);

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] std::string get_file_extension() const override;
  void set_expected_bytes(double bytes) override { vector_.value().set_expected_bytes(bytes); }
  Layer create_layer(const std::string& name, Geometry geometry, const std::vector<Field>& fields,
                     const std::vector<Field>& inherited) override;

  /// Lets a band or a layer be written to its file while the job continues, which keeps it in memory for
  /// longer.
  void set_allows_background_writes(bool is_allowed) { allows_background_writes_ = is_allowed; }

  /// Closes the file and returns null, or returns the in-memory dataset. `heartbeat` cancels by throwing.
  std::shared_ptr<GDALDataset> finish(const std::function<void()>& heartbeat);

 private:
  void write_rows(Storage source_type, const RowSource& source, bool is_grid) override;
  [[nodiscard]] RasterOutput::WriteMode choose_write_mode(bool is_grid) const;
  /// The bytes of features that may wait for a background thread.
  [[nodiscard]] std::size_t choose_queue_capacity() const;
  /// Returns false for a file of several layers that has no style table for this product. Needs `mapped_`.
  [[nodiscard]] bool can_store_style() const;

  StageContext& stage_;
  const Georeference& product_grid_;
  Layout layout_;
  Destination destination_;
  std::function<void()> heartbeat_;  ///< For the vector writer.
  MappedProduct* mapped_;
  bool is_merged_;
  bool allows_background_writes_ = false;
  std::optional<RasterOutput> raster_;
  std::optional<VectorWriter> vector_;
};

}  // namespace thalweg
