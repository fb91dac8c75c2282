#include "io/common/georeference.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <ranges>

#include "grid/angles.hpp"
#include "io/common/gdal_support.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// UTM and State Plane stay inside this scale error, and their users expect cells of the stated size.
constexpr double max_nominal_scale_error = 0.005;
/// The maximum relative change of cell size across one entry of the spacing table.
constexpr double max_spacing_change = 5e-4;
constexpr int max_block_count = 64;
/// Limits on the columns in 360 degrees of a grid that wraps. The error allows for a rounded cell size.
constexpr double min_period = 4;
constexpr double max_period = 1 << 28;
constexpr double max_period_error = 0.25;

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector subtract(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

/// The displacement east and north, in ground metres, for a step of one column and of one row.
struct CellAxes {
  double column_east, column_north, row_east, row_north;

  [[nodiscard]] double get_determinant() const { return column_east * row_north - row_east * column_north; }

  [[nodiscard]] Spacing to_spacing() const {
    const double dy = std::hypot(row_east, row_north);
    // A row centred on a pole has no width.
    const double dx = std::max(std::hypot(column_east, column_north), 1e-4 * dy);
    double skew = (column_east * row_east + column_north * row_north) / (dx * dy);
    if (std::abs(skew) < 1e-6) skew = 0;
    return {static_cast<float>(dx), static_cast<float>(dy),
            static_cast<float>(dx * dy * std::sqrt(1 - skew * skew)), static_cast<float>(skew)};
  }
};

double compute_max_difference(const Spacing& a, const Spacing& b) {
  return std::max({std::abs(a.dx / b.dx - 1), std::abs(a.dy / b.dy - 1), std::abs(a.skew - b.skew)});
}

}  // namespace

/// Measures a CRS's coordinates on its ellipsoid.
class Georeference::Globe {
 public:
  struct CellMeasurement {
    double longitude, latitude;  ///< Radians.
    CellAxes axes;
  };

  explicit Globe(const OGRSpatialReference& crs)
      : radius_(crs.GetSemiMajor()), eccentricity_squared_(crs.GetSquaredEccentricity()) {
    if (crs.IsGeographic() != 0) {
      radians_per_unit_ = crs.GetAngularUnits();
    } else {
      const std::unique_ptr<OGRSpatialReference> geographic(crs.CloneGeogCS());
      geographic->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
      radians_per_unit_ = geographic->GetAngularUnits();
      OGRSpatialReference horizontal(crs);
      horizontal.DemoteTo2D(nullptr);
      geographic->DemoteTo2D(nullptr);
      inverse_.reset(OGRCreateCoordinateTransformation(&horizontal, geographic.get()));
      is_projected_ = true;
    }
    prime_meridian_ = crs.GetPrimeMeridian() * degree;
  }

  /// Returns nothing outside the projection's domain.
  [[nodiscard]] std::optional<CellMeasurement> measure_cell(const Georeference& grid, double x,
                                                            double y) const {
    constexpr std::size_t count = 5;
    constexpr std::array<double, count> dx{0, -0.5, 0.5, 0, 0};
    constexpr std::array<double, count> dy{0, 0, 0, -0.5, 0.5};
    std::array<double, count> longitude{};
    std::array<double, count> latitude{};
    for (std::size_t i = 0; i < count; ++i) {
      const auto [east, north] = grid.to_crs(x + dx[i], y + dy[i]);
      longitude[i] = east;
      latitude[i] = north;
    }
    if (is_projected_) {
      const std::scoped_lock lock(mutex_);
      const GdalErrors quiet;
      if (!inverse_ || inverse_->Transform(count, longitude.data(), latitude.data()) == 0) return {};
    }
    std::array<Vector, count> position{};
    for (std::size_t i = 0; i < count; ++i) {
      position[i] = to_geocentric(longitude[i] *= radians_per_unit_, latitude[i] *= radians_per_unit_);
    }
    const double lon = longitude[0];
    const double lat = latitude[0];
    const Vector east{-std::sin(lon), std::cos(lon), 0};
    const Vector north{-std::sin(lat) * std::cos(lon), -std::sin(lat) * std::sin(lon), std::cos(lat)};
    const Vector column = subtract(position[2], position[1]);
    const Vector row = subtract(position[4], position[3]);
    const CellAxes axes{dot(column, east), dot(column, north), dot(row, east), dot(row, north)};
    if (!(axes.to_spacing().area > 0)) return {};
    return CellMeasurement{lon + prime_meridian_, lat, axes};
  }

 private:
  [[nodiscard]] Vector to_geocentric(double longitude, double latitude) const {
    const double sine = std::sin(latitude);
    const double normal = radius_ / std::sqrt(1 - eccentricity_squared_ * sine * sine);
    const double parallel = normal * std::cos(latitude);
    return {parallel * std::cos(longitude), parallel * std::sin(longitude),
            normal * (1 - eccentricity_squared_) * sine};
  }

  double radius_;
  double eccentricity_squared_;
  double radians_per_unit_ = degree;
  double prime_meridian_ = 0;
  bool is_projected_ = false;
  std::unique_ptr<OGRCoordinateTransformation> inverse_;
  mutable std::mutex mutex_;
};

bool is_on_globe(const OGRSpatialReference* crs) {
  // GeoPackage gives data without a CRS one whose name says so.
  return crs != nullptr && (crs->IsGeographic() != 0 || crs->IsProjected() != 0) &&
         (crs->GetName() == nullptr || !STARTS_WITH_CI(crs->GetName(), "Undefined geographic"));
}

double get_longitude_period(const OGRSpatialReference* crs) {
  // Rounding gives exactly 360 degrees or 400 grads, although WKT truncates their size in radians.
  if (!is_on_globe(crs) || crs->IsGeographic() == 0) return 0;
  return std::round(360 * degree / crs->GetAngularUnits() * 1e9) / 1e9;
}

double wrap_longitude(double longitude, double centre, double period) {
  if (period == 0) return longitude;
  return longitude - period * std::clamp(std::round((longitude - centre) / period), -1.0, 1.0);
}

Georeference::Georeference(int column_count, int row_count, const Affine& file_affine,
                           const OGRSpatialReference* crs)
    : shape_(column_count, row_count), file_affine_(file_affine), affine_(file_affine) {
  const GdalErrors quiet;
  if (crs != nullptr && !crs->IsEmpty()) crs_ = std::make_shared<const OGRSpatialReference>(*crs);
  const float area = get_nominal_spacing().area;
  if (!std::isnormal(area) || !std::isfinite(affine_[0] + affine_[3])) {
    throw Error("the DEM's geotransform has an invalid cell size", "repair it with gdal_edit");
  }
  double determinant = affine_[1] * affine_[5] - affine_[2] * affine_[4];
  if (is_on_globe(crs_.get())) {
    if (crs_->IsGeographic() != 0) {
      for (const double y : {0.5, row_count - 0.5}) {
        if (std::abs(to_crs(column_count / 2.0, y)[1]) * crs_->GetAngularUnits() > 90.001 * degree) {
          throw Error("the DEM's CRS is in degrees, but its latitudes exceed 90",
                      "set " + Message::option("crs") + " to the true CRS");
        }
      }
    }
    globe_ = std::make_shared<const Globe>(*crs_);
    // The orientation on the ellipsoid takes precedence, because some CRSs have mirrored axes.
    const auto centre = globe_->measure_cell(*this, column_count / 2.0, row_count / 2.0);
    if (centre) determinant = centre->axes.get_determinant();
  }
  is_mirrored_ = determinant > 0;
  if (is_mirrored_) {
    const auto [east, north] = to_crs(0, row_count);
    affine_ = {east, affine_[1], -affine_[2], north, affine_[4], -affine_[5]};
  }
  if (globe_) choose_spacing_table();
  create_unwrapped_grid();
}

void Georeference::create_unwrapped_grid() {
  const double longitude_period = std::copysign(get_longitude_period(crs()), affine_[1]);
  const double exact_period = longitude_period / affine_[1];
  const double period = std::round(exact_period);
  if (affine_[2] != 0 || affine_[4] != 0 || std::abs(exact_period - period) > max_period_error ||
      period < min_period || period > max_period || shape_.column_count < period ||
      shape_.column_count >= 2 * period)
    return;
  // Starting at longitude -360 makes results independent of the raster's first column. The offset of a
  // quarter rounds alike whether that meridian is a cell's edge or its centre.
  const double first_column = std::floor((-longitude_period - affine_[0]) / longitude_period * period + 0.25);
  Affine affine = file_affine_;
  affine[0] += first_column * affine[1];
  const auto column_count = static_cast<int>(period);
  auto unwrapped = std::make_shared<Georeference>(2 * column_count, shape_.row_count, affine, crs());
  unwrapped->column_wrap_ = {column_count,
                             static_cast<int>(first_column - period * std::floor(first_column / period))};
  unwrapped->file_grid_ = std::make_shared<const Georeference>(*this);
  unwrapped_ = std::move(unwrapped);
}

double Georeference::get_file_shift(double x) const {
  if (!column_wrap_) return 0;
  const auto [period, first_column] = column_wrap_;
  return first_column - period * std::floor((x + first_column) / period);
}

std::vector<std::vector<GridPoint>> Georeference::repeat_lines(
    std::vector<std::vector<GridPoint>> lines) const {
  if (!column_wrap_) return lines;
  const double period = column_wrap_.period;
  for (std::size_t index = 0, count = lines.size(); index < count; ++index) {
    for (auto& line = lines[index]; const auto [previous, vertex] : line | std::views::pairwise)
      vertex.x -= period * std::round((vertex.x - previous.x) / period);
    for (const double shift : {-period, period}) {
      auto copy = lines[index];
      for (GridPoint& vertex : copy) vertex.x += shift;
      lines.push_back(std::move(copy));
    }
  }
  return lines;
}

Spacing Georeference::get_nominal_spacing() const {
  double metres = 1;
  if (crs_)
    metres = crs_->IsGeographic() != 0 ? crs_->GetAngularUnits() * get_body_radius() : crs_->GetLinearUnits();
  return CellAxes{affine_[1] * metres, affine_[4] * metres, affine_[2] * metres, affine_[5] * metres}
      .to_spacing();
}

void Georeference::choose_spacing_table() {
  constexpr int interval_count = 4;
  const Spacing nominal = get_nominal_spacing();
  double scale_error = 0;
  double change_along_row = 0;
  for (int j = 0; j <= interval_count; ++j) {
    std::optional<Spacing> previous;
    for (int i = 0; i <= interval_count; ++i) {
      const auto measurement =
          globe_->measure_cell(*this, 0.5 + (shape_.column_count - 1.0) * i / interval_count,
                               0.5 + (shape_.row_count - 1.0) * j / interval_count);
      if (!measurement) continue;
      const Spacing spacing = measurement->axes.to_spacing();
      scale_error = std::max(scale_error, compute_max_difference(spacing, nominal));
      if (previous)
        change_along_row =
            std::max(change_along_row, interval_count * compute_max_difference(spacing, *previous));
      previous = spacing;
    }
  }
  has_nominal_spacing_ = crs_->IsGeographic() == 0 && scale_error < max_nominal_scale_error;
  if (has_nominal_spacing_) return;
  const double block_count = std::min<double>(max_block_count / 2.0, change_along_row / max_spacing_change);
  while (shape_.spacing_shift > 0 && shape_.spacing_block_count() < block_count) --shape_.spacing_shift;
}

std::vector<Spacing> Georeference::compute_spacings() const {
  const int block_count = shape_.spacing_block_count();
  std::vector table(static_cast<std::size_t>(shape_.row_count) * block_count, get_nominal_spacing());
  if (has_nominal_spacing_) return table;
  // Inverting a projection is slow, so adjacent rows share a sample if columns need several.
  const int rows_per_sample = block_count == 1 ? 1 : std::max(1, shape_.row_count / 1024);
  const double width = std::ldexp(1.0, shape_.spacing_shift);
  for (int y = 0; y < shape_.row_count; y += rows_per_sample) {
    const int end = std::min(shape_.row_count, y + rows_per_sample);
    for (int block = 0; block < block_count; ++block) {
      const double x = (block * width + std::min<double>(shape_.column_count, (block + 1) * width)) / 2;
      const auto measurement = globe_->measure_cell(*this, x, (y + end) / 2.0);
      for (int row = y; measurement && row < end; ++row) {
        table[static_cast<std::size_t>(row) * block_count + block] = measurement->axes.to_spacing();
      }
    }
  }
  return table;
}

GridPoint Georeference::to_grid(double east, double north) const {
  const double determinant = affine_[1] * affine_[5] - affine_[2] * affine_[4];
  east -= affine_[0];
  north -= affine_[3];
  return {(east * affine_[5] - north * affine_[2]) / determinant,
          (north * affine_[1] - east * affine_[4]) / determinant};
}

GridPoint Georeference::locate_in_grid(double east, double north) const {
  const double centre_east = to_crs(shape_.column_count / 2.0, shape_.row_count / 2.0)[0];
  return to_grid(wrap_longitude(east, centre_east, get_longitude_period(crs())), north);
}

double Georeference::get_up_azimuth() const {
  return std::fmod(std::atan2(-affine_[2], -affine_[5]) / degree + 360, 360);
}

std::optional<GeographicPosition> Georeference::get_geographic_position(double x, double y) const {
  const auto measurement = globe_ ? globe_->measure_cell(*this, x, y) : std::nullopt;
  if (!measurement) return {};
  return GeographicPosition{
      .latitude = measurement->latitude / degree,
      .longitude = std::remainder(measurement->longitude / degree, 360),
      .north = std::atan2(measurement->axes.row_east, -measurement->axes.row_north) / degree};
}

double Georeference::get_body_radius() const {
  return is_on_globe(crs_.get()) ? crs_->GetSemiMajor() : SRS_WGS84_SEMIMAJOR;
}

}  // namespace thalweg
