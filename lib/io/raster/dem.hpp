#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/common/georeference.hpp"
#include "io/raster/height_unit.hpp"
#include "thalweg/message.hpp"

class GDALDataset;

namespace thalweg {

/// The user's options that override or add to the DEM's metadata. Each is empty if it is not set.
struct DemOverrides {
  std::optional<int> band;
  std::optional<double> nodata;
  std::string z_unit;
  std::string crs;
  std::string mask;
};

/// A DEM's heights in its own unit, positive up, with scale and offset applied; NaN where Terrain::height is.
struct StoredHeights {
  Grid<float> float_heights;        ///< Set if float represents every height exactly.
  Grid<double> double_heights;      ///< Set otherwise.
  bool is_same_as_terrain = false;  ///< `float_heights` is Terrain::height itself.
};

using WarningCallback = std::function<void(const Message&)>;

/// An open elevation raster. The constructor reads only its header.
///
/// Depths are negated on reading, so every output holds heights. The georeference omits a vertical CRS that
/// those would contradict.
class Dem {
 public:
  Dem(const std::string& name, const DemOverrides& overrides);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Georeference& georeference() const { return georeference_; }
  [[nodiscard]] const Shape& shape() const { return georeference_.shape(); }
  [[nodiscard]] const HeightUnit& height_unit() const { return vertical_axis_.unit; }
  /// Returns whether float represents every value that the band's type, scale and offset allow. A product of
  /// exact heights is float32 if so, and float64 if not.
  [[nodiscard]] bool is_exact_in_float32() const;
  /// Returns whether the file declares its values as samples at cell centres, and not as means of cells.
  [[nodiscard]] bool is_pixel_point() const;
  /// The dataset, for its metadata and its list of files.
  [[nodiscard]] GDALDataset& dataset() const { return *dataset_; }

  [[nodiscard]] Terrain read_terrain(const Device& device, std::shared_ptr<const Tiling> tiling,
                                     const Progress& progress, const WarningCallback& notice) const;
  [[nodiscard]] StoredHeights read_stored_heights(const Terrain& terrain, const Progress& progress) const;

 private:
  /// Sets `vertical_axis_`, which the CRS of the result depends on.
  [[nodiscard]] Georeference read_georeference();
  void report_assumptions(const WarningCallback& notice) const;
  /// Returns -1 for depths, and 1 for heights.
  [[nodiscard]] int get_height_sign() const { return vertical_axis_.is_depth ? -1 : 1; }

  std::string name_;
  DemOverrides overrides_;
  std::shared_ptr<GDALDataset> dataset_;
  GDALRasterBand* band_;  ///< Owned by `dataset_`.
  VerticalAxis vertical_axis_;
  Georeference georeference_;
  bool may_be_hillshade_;  ///< The band holds bytes or is named as a hillshade, and `z_unit` is not set.
};

}  // namespace thalweg
