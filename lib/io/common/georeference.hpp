#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "grid/column_wrap.hpp"
#include "grid/terrain.hpp"

class OGRSpatialReference;

namespace thalweg {

/// A position in grid coordinates: cell (c, r) spans [c, c + 1] x [r, r + 1], so its centre is at
/// (c + 0.5, r + 0.5). `z` is in metres.
struct GridPoint {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// A geographic position, in degrees.
struct GeographicPosition {
  double latitude = 0;
  double longitude = 0;
  double north = 0;  ///< The direction of true north on the ground, clockwise from the grid's up.
};

/// Returns whether `crs` is geographic or projected, and not null or local.
bool is_on_globe(const OGRSpatialReference* crs);

/// Returns 360 degrees in the unit of a geographic CRS, and 0 for any other or a null CRS.
double get_longitude_period(const OGRSpatialReference* crs);

/// Adds or subtracts one `period` if that brings `longitude` nearer to `centre`. A `period` of 0 changes
/// nothing.
double wrap_longitude(double longitude, double centre, double period);

/// Maps a DEM's grid to its CRS and to ground distances.
///
/// Grids are never mirrored: seen from above, columns run to the right when rows run down. The rows of a
/// mirrored (south-up) file are reversed on reading and again on writing.
class Georeference {
 public:
  /// GDAL's geotransform.
  using Affine = std::array<double, 6>;

  /// `crs` may be null, and then its unit is the metre. Throws an Error if cells have no size on the ground.
  Georeference(int column_count, int row_count, const Affine& file_affine, const OGRSpatialReference* crs);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Null when the DEM has none. Its axes are in the order of to_crs().
  [[nodiscard]] const OGRSpatialReference* crs() const { return crs_.get(); }
  [[nodiscard]] const Affine& file_affine() const { return file_affine_; }
  /// The transform from grid coordinates to the CRS.
  [[nodiscard]] const Affine& affine() const { return affine_; }
  /// Converts a grid row to a file row, or a file row to a grid row.
  [[nodiscard]] int to_file_row(int y) const { return is_mirrored_ ? shape_.row_count - 1 - y : y; }

  [[nodiscard]] std::array<double, 2> to_crs(double x, double y) const {
    return {affine_[0] + x * affine_[1] + y * affine_[2], affine_[3] + x * affine_[4] + y * affine_[5]};
  }
  [[nodiscard]] GridPoint to_grid(double east, double north) const;
  /// As to_grid(), but accepts longitudes from -180 to 180 and from 0 to 360, whichever the DEM uses.
  [[nodiscard]] GridPoint locate_in_grid(double east, double north) const;

  /// The grid on which flow is routed: the unwrapped grid if this one spans all longitudes, or else itself.
  [[nodiscard]] const Georeference& get_unwrapped_grid() const { return unwrapped_ ? *unwrapped_ : *this; }
  /// The inverse of get_unwrapped_grid().
  [[nodiscard]] const Georeference& get_file_grid() const { return file_grid_ ? *file_grid_ : *this; }
  /// Empty unless this is an unwrapped grid.
  [[nodiscard]] const ColumnWrap& column_wrap() const { return column_wrap_; }
  /// The columns to add to `x` to bring it onto get_file_grid().
  [[nodiscard]] double get_file_shift(double x) const;
  /// As to_crs(), with the longitude inside the raster's own range.
  [[nodiscard]] std::array<double, 2> to_file_crs(double x, double y) const {
    return get_file_grid().to_crs(x + get_file_shift(x), y);
  }
  /// On an unwrapped grid, removes the jumps of a period from each of `lines`, and adds its other copies.
  [[nodiscard]] std::vector<std::vector<GridPoint>> repeat_lines(
      std::vector<std::vector<GridPoint>> lines) const;

  /// Degrees clockwise from the CRS's north to the grid's up; 0 unless the raster is rotated.
  [[nodiscard]] double get_up_azimuth() const;
  /// Returns nothing if the CRS is absent or local.
  [[nodiscard]] std::optional<GeographicPosition> get_geographic_position(double x, double y) const;
  /// The semi-major axis of the CRS's ellipsoid in metres, or the Earth's without one.
  [[nodiscard]] double get_body_radius() const;

  /// Returns cell sizes in ground metres, with Shape::spacing_block_count() entries for each row.
  [[nodiscard]] std::vector<Spacing> compute_spacings() const;

 private:
  class Globe;

  [[nodiscard]] Spacing get_nominal_spacing() const;
  void choose_spacing_table();
  void create_unwrapped_grid();

  Shape shape_;
  Affine file_affine_;
  Affine affine_{};
  bool is_mirrored_ = false;
  std::shared_ptr<const OGRSpatialReference> crs_;
  std::shared_ptr<const Globe> globe_;  ///< Null unless the CRS is on the globe.
  bool has_nominal_spacing_ = true;     ///< Cells have the size that the geotransform states.
  ColumnWrap column_wrap_;
  std::shared_ptr<const Georeference> unwrapped_;
  std::shared_ptr<const Georeference> file_grid_;
};

}  // namespace thalweg
