#include "io/raster/raster_probe.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <format>
#include <fstream>
#include <iterator>
#include <limits>
#include <optional>

#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// The side of the probe for values, in cells.
constexpr int value_probe_side = 16;
/// Caps the length of a probe for the grid, in cells. It exceeds the 16-bit limits of some formats.
constexpr int max_probe_length = 66'000;
/// Formats for images hold at most four bands; the others hold one, or any number.
constexpr std::size_t max_probe_band_count = 5;
/// The tolerance on the position of a grid's corner, in cells. Text headers round coordinates.
constexpr double corner_tolerance = 0.01;
/// Float32 represents every integer up to this magnitude.
constexpr int max_float32_integer = 1 << 24;

/// Returns the encodings to try, in order of preference.
std::vector<CellEncoding> list_candidate_encodings(const std::string& driver_name, Storage storage,
                                                   const Shape& shape) {
  constexpr double lowest_float32 = std::numeric_limits<float>::lowest();
  std::vector<CellEncoding> encodings;
  // GDAL reads "nan" in an ASCII grid, but the format defines only numbers.
  if (driver_name != "AAIGrid" || !std::isnan(nodata_of(storage))) {
    encodings.push_back(CellEncoding::get_native(storage));
  }
  if (driver_name == "GTiff") return encodings;
  if (storage == Storage::float32) encodings.push_back({storage, lowest_float32});
  if (storage == Storage::float64) encodings.push_back({storage, std::numeric_limits<double>::lowest()});
  if (storage == Storage::int32) {
    // This value survives a header that rounds nodata to a few digits.
    encodings.push_back({storage, -2e9});
    // Labels number at most two per cell.
    if (2 * shape.cell_count() <= max_float32_integer)
      encodings.push_back({Storage::float32, lowest_float32});
  }
  return encodings;
}

/// Returns values that expose rounding, clamping and reserved nodata values. The last is `encoding.nodata`.
std::vector<double> list_sample_values(Storage storage, const CellEncoding& encoding) {
  std::vector<double> values{0, 1, 254, 2, 128, 127};
  if (storage != Storage::byte) values.insert(values.end(), {-1, -9999, -32768, max_float32_integer - 1});
  if (encoding.storage == Storage::int32) values.push_back(std::numeric_limits<std::int32_t>::max());
  if (storage == Storage::float32) values.insert(values.end(), {1.0F / 3, 1.2345678e12F, -1e-7F});
  if (storage == Storage::float64) values.insert(values.end(), {1.0 / 3, 1e12 + 0.1, -1e-7});
  values.push_back(encoding.nodata);
  return values;
}

/// Returns `crs` without its axis order and authority codes, which most formats omit.
OGRSpatialReference normalize_crs(const OGRSpatialReference& crs) {
  constexpr std::array<const char*, 2> options{"FORMAT=WKT1_ESRI", nullptr};
  OGRSpatialReference normalized;
  char* wkt = nullptr;
  if (crs.exportToWkt(&wkt, options.data()) != OGRERR_NONE || normalized.importFromWkt(wkt) != OGRERR_NONE) {
    normalized = crs;
  }
  CPLFree(wkt);
  return normalized;
}

bool is_equivalent_crs(const OGRSpatialReference* expected, const OGRSpatialReference* actual) {
  if (!is_on_globe(expected) || !is_on_globe(actual)) {
    const auto get_unit = [](const OGRSpatialReference* crs) {
      return crs != nullptr ? crs->GetLinearUnits() : 1;
    };
    return is_on_globe(expected) == is_on_globe(actual) &&
           std::abs(get_unit(expected) / get_unit(actual) - 1) < 1e-9;
  }
  if (expected->GetCoordinateEpoch() != actual->GetCoordinateEpoch()) return false;
  constexpr std::array<const char*, 2> options{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
  if (expected->IsSame(actual, options.data()) != 0) return true;
  const OGRSpatialReference normalized = normalize_crs(*actual);
  return normalize_crs(*expected).IsSame(&normalized, options.data()) != 0;
}

/// Returns whether the geotransform of `dataset` puts its corners where `expected` does, or nothing if it has
/// no geotransform.
std::optional<bool> compare_geotransform(GDALDataset& dataset, Georeference::Affine expected) {
  Georeference::Affine actual{};
  Georeference::Affine inverse{};
  if (GDALGetGeoTransform(&dataset, actual.data()) != CE_None) return std::nullopt;
  if (GDALInvGeoTransform(expected.data(), inverse.data()) == 0) return false;
  for (const int column : {0, dataset.GetRasterXSize()}) {
    for (const int row : {0, dataset.GetRasterYSize()}) {
      double x = 0;
      double y = 0;
      GDALApplyGeoTransform(actual.data(), column, row, &x, &y);
      double actual_column = 0;
      double actual_row = 0;
      GDALApplyGeoTransform(inverse.data(), x, y, &actual_column, &actual_row);
      if (!(std::hypot(actual_column - column, actual_row - row) <= corner_tolerance)) return false;
    }
  }
  return true;
}

bool has_square_north_up_cells(const Georeference& georeference) {
  const auto& geotransform = georeference.file_affine();
  const double height_error = (geotransform[1] + geotransform[5]) * georeference.shape().row_count;
  return geotransform[2] == 0 && geotransform[4] == 0 &&
         std::abs(height_error) <= corner_tolerance * geotransform[1];
}

std::string describe_grid(const Georeference& georeference) {
  const auto& geotransform = georeference.file_affine();
  if (geotransform[2] != 0 || geotransform[4] != 0) return "a rotated grid";
  if (geotransform[5] > 0) return "a south-up grid";
  if (geotransform[1] < 0) return "a grid whose columns run west";
  return std::format("a grid of {} x {} cells of size {:.9g} x {:.9g}", georeference.shape().column_count,
                     georeference.shape().row_count, geotransform[1], -geotransform[5]);
}

/// Writes probe rasters in a temporary directory, with the same code as the real output.
class FormatProbe {
 public:
  FormatProbe(RasterFormat format, Destination destination, const Georeference& georeference, Layout layout)
      : format_(std::move(format)),
        destination_(std::move(destination)),
        georeference_(georeference),
        layout_(std::move(layout)),
        directory_(to_path(destination_.path).replace_filename(".format-probe")),
        path_(to_utf8(directory_ / to_path(destination_.path).filename())) {
    format_.disable_worker_threads();
    // The user's own text must not be taken for a path that the driver embedded.
    destination_.metadata.erase("THALWEG_OPTIONS");
    layout_.bands.resize(std::min(layout_.bands.size(), max_probe_band_count));
  }
  FormatProbe(const FormatProbe&) = delete;
  FormatProbe& operator=(const FormatProbe&) = delete;
  ~FormatProbe() { remove_files(); }

  /// What a format does to the cells, from worst to best.
  enum class Fidelity { unwritable, loses_bands, loses_nodata, rounds_values, exact };

  Fidelity test_values(const CellEncoding& encoding, std::size_t band_count) {
    if (!write_probe(value_probe_side, value_probe_side, band_count, encoding)) return Fidelity::unwritable;
    const auto dataset = try_open_dataset(path_, GDAL_OF_RASTER);
    if (!dataset) return Fidelity::unwritable;
    // netCDF stores bands without a time axis as separate variables, each a subdataset with two keys.
    const CPLStringList subdatasets(CSLDuplicate(dataset->GetMetadata("SUBDATASETS")));
    if (dataset->GetRasterCount() == 0 && std::cmp_equal(subdatasets.size(), 2 * band_count)) {
      const auto variable =
          try_open_dataset(subdatasets.FetchNameValueDef("SUBDATASET_1_NAME", ""), GDAL_OF_RASTER);
      return variable ? compare_values(*variable, encoding) : Fidelity::loses_bands;
    }
    if (std::cmp_not_equal(dataset->GetRasterCount(), band_count)) return Fidelity::loses_bands;
    return compare_values(*dataset, encoding);
  }

  /// Throws an Error unless the format keeps the grid and the CRS. One probe has the output's width and
  /// another its height, because a header's rounding errors grow with the size.
  void check_georeference(const CellEncoding& encoding) {
    const Shape& shape = georeference_.shape();
    for (const auto& [max_column_count, max_row_count] :
         {std::pair{max_probe_length, value_probe_side}, {value_probe_side, max_probe_length}}) {
      const int column_count = std::min(shape.column_count, max_column_count);
      const int row_count = std::min(shape.row_count, max_row_count);
      auto dataset = write_probe(column_count, row_count, 1, encoding)
                         ? try_open_dataset(path_, GDAL_OF_RASTER)
                         : nullptr;
      if (!dataset || dataset->GetRasterXSize() != column_count || dataset->GetRasterYSize() != row_count ||
          !compare_geotransform(*dataset, georeference_.file_affine()).value_or(false)) {
        throw_cannot_store(describe_grid(georeference_));
      }
      if (!is_equivalent_crs(georeference_.crs(), dataset->GetSpatialRef())) {
        const char* name = georeference_.crs() != nullptr ? georeference_.crs()->GetName() : nullptr;
        throw_cannot_store(name != nullptr ? std::format("the CRS \"{}\"", name) : "a grid without a CRS");
      }
      dataset.reset();
      check_native_header();
    }
  }

  /// Throws an Error if a file of the last probe contains the staging directory or the intermediate's name.
  void check_embedded_paths() const {
    // Fixed-width headers truncate the path.
    const std::string directory_prefix = to_utf8(directory_).substr(0, 32);
    const std::string intermediate_name = to_utf8(to_path(RasterFormat::get_intermediate_path(path_)).stem());
    for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
      if (!entry.is_regular_file()) continue;
      std::ifstream file(entry.path(), std::ios::binary);
      const std::string content(std::istreambuf_iterator<char>(file), {});
      if (content.contains(directory_prefix) || content.contains(intermediate_name)) {
        throw Error(std::format("{}: the {} driver would embed a local path in the file",
                                destination_.describe_write_failure(), format_.get_driver_name()),
                    "end its name in .tif");
      }
    }
  }

  [[noreturn]] void throw_cannot_store(const std::string& property) const {
    Message cause = std::format("{}: the {} format cannot store {}", destination_.describe_write_failure(),
                                format_.get_driver_name(), property);
    // The job adds RASTER_TABLE itself.
    auto user_options = destination_.creation_options;
    std::erase_if(user_options,
                  [](const std::string& option) { return option.starts_with("RASTER_TABLE="); });
    if (!user_options.empty()) cause += " with " + Message::option("co", join(user_options, " "));
    if (!gdal_failure_.empty()) cause += " (GDAL: " + gdal_failure_ + ")";
    if (format_.get_driver_name() == "GTiff") throw Error(cause, "change " + Message::option("co"));
    throw Error(cause, "end its name in .tif");
  }

 private:
  void remove_files() const {
    std::error_code error_code;
    std::filesystem::remove_all(directory_, error_code);
  }

  /// Returns `count` cells that cycle through the sample values.
  [[nodiscard]] std::vector<double> generate_cells(std::size_t count, const CellEncoding& encoding) const {
    const auto samples = list_sample_values(layout_.storage, encoding);
    std::vector<double> cells(count);
    for (std::size_t i = 0; i < count; ++i) cells[i] = samples[i % samples.size()];
    return cells;
  }

  /// Returns false if the driver fails. Throws an Error if the disk fails.
  bool write_probe(int column_count, int row_count, std::size_t band_count, const CellEncoding& encoding) {
    remove_files();
    const GdalErrors errors;
    errors.check(VSIMkdir(to_utf8(directory_).c_str(), 0700) == 0, destination_.describe_write_failure());
    Layout layout = layout_;
    layout.bands.resize(band_count);
    auto dataset =
        format_.create_tiff(path_, column_count, row_count, static_cast<int>(band_count), encoding.storage);
    bool succeeded = dataset != nullptr;
    if (succeeded) {
      format_.set_metadata(*dataset, destination_, georeference_, layout, encoding.nodata);
      auto cells = generate_cells(static_cast<std::size_t>(column_count) * row_count, encoding);
      for (GDALRasterBand* band : dataset->GetBands()) {
        succeeded &= band->RasterIO(GF_Write, 0, 0, column_count, row_count, cells.data(), column_count,
                                    row_count, GDT_Float64, 0, 0, nullptr) == CE_None;
      }
      dataset.reset();
    }
    succeeded = succeeded && format_.finish_file(path_);
    if (errors.has_disk_error()) errors.fail(destination_.describe_write_failure());
    // The message may name the probe, which the user does not know.
    gdal_failure_ = CPLString(errors.get_failure()).replaceAll(to_utf8(directory_ / ""), "");
    return succeeded && gdal_failure_.empty();
  }

  [[nodiscard]] Fidelity compare_values(GDALDataset& dataset, const CellEncoding& encoding) const {
    constexpr int side = value_probe_side;
    const auto expected = generate_cells(std::size_t{side} * side, encoding);
    std::vector<double> actual(expected.size());
    std::vector<double> mask(expected.size());
    const auto read_band = [](GDALRasterBand* band, std::vector<double>& cells) {
      return band->RasterIO(GF_Read, 0, 0, side, side, cells.data(), side, side, GDT_Float64, 0, 0,
                            nullptr) == CE_None;
    };
    GDALRasterBand* band = dataset.GetRasterBand(dataset.GetRasterCount());
    if (band == nullptr || !read_band(band, actual) || !read_band(band->GetMaskBand(), mask)) {
      return Fidelity::unwritable;
    }
    // Some drivers reverse the rows of a south-up grid, which would look like wrong values.
    if (!compare_geotransform(dataset, georeference_.file_affine()).value_or(true)) {
      throw_cannot_store(describe_grid(georeference_));
    }
    Fidelity fidelity = Fidelity::exact;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const bool is_nodata = std::isnan(expected[i]) || expected[i] == encoding.nodata;
      if (is_nodata != (mask[i] == 0)) return Fidelity::loses_nodata;
      if (!is_nodata && actual[i] != expected[i]) fidelity = Fidelity::rounds_values;
    }
    return fidelity;
  }

  /// GDAL corrects a wrong header from its .aux.xml sidecar, which other programs do not read.
  void check_native_header() const {
    std::error_code error_code;
    if (!std::filesystem::remove(to_path(path_ + ".aux.xml"), error_code)) return;
    const auto dataset = try_open_dataset(path_, GDAL_OF_RASTER);
    if (dataset && !compare_geotransform(*dataset, georeference_.file_affine()).value_or(true)) {
      throw_cannot_store(describe_grid(georeference_));
    }
  }

  RasterFormat format_;
  Destination destination_;
  const Georeference& georeference_;
  Layout layout_;
  std::filesystem::path directory_;
  std::string path_;
  std::string gdal_failure_;  ///< GDAL's message for the last probe, if it failed.
  /// A netCDF file stores longitudes above 180 degrees, but by default GDAL subtracts 360 when it reads them.
  CPLConfigOptionSetter stored_longitudes_{"GDAL_NETCDF_CENTERLONG_180", "NO", false};
};

/// Returns whether the format stores single-band values exactly under its default creation options.
bool is_exact_by_default(Destination destination, const Georeference& georeference, const Layout& layout,
                         const CellEncoding& encoding) {
  destination.creation_options.clear();
  const RasterFormat format(destination, georeference.shape(), layout);
  return FormatProbe(format, destination, georeference, layout).test_values(encoding, 1) ==
         FormatProbe::Fidelity::exact;
}

}  // namespace

CellEncoding probe_raster_format(const RasterFormat& format, const Destination& destination,
                                 const Georeference& georeference, const Layout& layout) {
  using Fidelity = FormatProbe::Fidelity;
  const std::string driver_name = format.get_driver_name();
  const bool has_options = !destination.creation_options.empty();
  // A GeoTIFF stores any grid, CRS and data type, unless a creation option prevents it.
  const bool is_tiff = driver_name == "GTiff";
  if (is_tiff && !has_options) return CellEncoding::get_native(layout.storage);

  const GdalErrors suppressed_errors;
  FormatProbe probe(format, destination, georeference, layout);
  Fidelity best_fidelity = Fidelity::unwritable;
  for (const auto& encoding : list_candidate_encodings(driver_name, layout.storage, georeference.shape())) {
    const Fidelity fidelity = probe.test_values(encoding, 1);
    best_fidelity = std::max(best_fidelity, fidelity);
    // Rounding is accepted when a creation option, such as DECIMAL_PRECISION, requests it.
    if (fidelity != Fidelity::exact && !(fidelity == Fidelity::rounds_values && has_options &&
                                         is_exact_by_default(destination, georeference, layout, encoding))) {
      continue;
    }
    const std::size_t band_count = std::min(layout.bands.size(), max_probe_band_count);
    if (band_count > 1 && probe.test_values(encoding, band_count) < fidelity) {
      probe.throw_cannot_store(std::format("{} bands", layout.bands.size()));
    }
    if (is_tiff) return encoding;
    // GDAL would write the keys dx and dy, which are not part of the format.
    if (driver_name == "AAIGrid" && !has_square_north_up_cells(georeference)) {
      probe.throw_cannot_store(describe_grid(georeference));
    }
    probe.check_georeference(encoding);
    probe.check_embedded_paths();
    return encoding;
  }
  std::string property = std::format("{} values", GDALGetDataTypeName(get_gdal_type(layout.storage)));
  if (best_fidelity == Fidelity::loses_nodata) property += " with nodata";
  if (best_fidelity == Fidelity::rounds_values) property += " exactly";
  // The driver may have rejected the grid and not the data type.
  if (best_fidelity == Fidelity::unwritable && !has_square_north_up_cells(georeference)) {
    property += " on " + describe_grid(georeference);
  }
  probe.throw_cannot_store(property);
}

}  // namespace thalweg
