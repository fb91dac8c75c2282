#pragma once

#include <atomic>
#include <bitset>
#include <mutex>
#include <optional>
#include <vector>

#include "grid/terrain.hpp"
#include "presentation/raster_pyramid.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

/// Every `step`-th cell of a grid in both directions, sampled while the grid is in memory. Sample (c, r) is
/// cell (c * step, r * step). NaN is nodata.
struct Preview {
  /// The maximum number of samples per side, for the DEM and for a product.
  static constexpr int max_terrain_side = 1024;
  static constexpr int max_product_side = 512;

  Preview() = default;
  /// Initializes every sample to nodata.
  Preview(const Shape& shape, int max_side);

  [[nodiscard]] float* get_row(int r) { return &values[static_cast<std::size_t>(r) * column_count]; }
  [[nodiscard]] const float* get_row(int r) const {
    return &values[static_cast<std::size_t>(r) * column_count];
  }

  int column_count = 0;
  int row_count = 0;
  int step = 1;
  std::vector<float> values;
  /// The distinct values of an entire categorical raster. Empty if they are too many to list.
  std::optional<std::vector<int>> classes;
};

/// The samples of a DEM that the images and charts use.
struct TerrainPreview {
  TerrainPreview() = default;
  explicit TerrainPreview(const Terrain& terrain);

  Spacing spacing;  ///< The size of the central cell.
  Preview heights;  ///< In metres.
  Preview slopes;   ///< Full-resolution gradients, at the cells of a product's preview.
};

/// Returns whether the bands are time steps.
bool is_animated(const Layout& layout);

/// Builds a raster product's preview from its rows as they are written. It samples the first band or, for an
/// animation, each cell's maximum over all bands. Sampling would disconnect channels, so a raster of thin
/// lines uses the maximum of each block of cells. The rows also pass to the raster's pyramid.
class PreviewSampler {
 public:
  PreviewSampler(const Destination& destination, const Georeference& georeference, const Product& product,
                 const Layout& layout);

  /// Thread-safe.
  void add_row(int band, int y, const void* row, Storage storage);
  /// Appends the overviews to the raster, which must be closed, and returns the preview.
  [[nodiscard]] Preview finish();

 private:
  static constexpr int max_class_magnitude = 1000;
  using ClassSet = std::bitset<2 * max_class_magnitude + 1>;

  void record_classes(const void* row, Storage storage);

  int column_count_;
  RasterPyramid pyramid_;
  bool has_thin_lines_;
  bool is_animated_;
  std::mutex mutex_;
  Preview preview_;
  ClassSet classes_;
  std::atomic<bool> has_listable_classes_;
};

}  // namespace thalweg
