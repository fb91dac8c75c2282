#include "io/raster/raster_format.hpp"

#include <cerrno>
#include <cmath>
#include <format>
#include <functional>

#include "io/common/block_cache.hpp"
#include "io/common/gdal_support.hpp"
#include "io/raster/time_axis.hpp"
#include "platform/strings.hpp"
#include "platform/thread_pool.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// The size of GDAL's block cache during a copy. By default it would grow to 5 % of the machine's memory.
constexpr double copy_cache_bytes = 32 << 20;

/// Returns the side, in cells, of a pixel-interleaved tile of at most 1 MiB. TIFF's minimum side is 16.
std::size_t choose_interleaved_tile_side(const Layout& layout) {
  const std::size_t cell_bytes = layout.bands.size() * get_storage_bytes(layout.storage);
  std::size_t side = 256;
  while (side > 16 && side * side * cell_bytes > (1U << 20)) side /= 2;
  return side;
}

/// Throws an Error if the BLOCKXSIZE and BLOCKYSIZE of a GeoTIFF's `options` would take too much memory. The
/// writer holds a row of blocks, and each compression thread holds copies of one block.
void check_tiff_block_size(const CPLStringList& options, const Shape& shape, double cell_bytes) {
  constexpr double max_block_bytes = 16 << 20;
  constexpr double max_block_row_bytes = 64 << 20;
  // With this many rows or fewer, a row of blocks takes at most twice the memory of the default's.
  constexpr double max_unchecked_row_count = 512;
  const auto get_size = [&](const char* key) { return parse_number(options.FetchNameValueDef(key, "")); };
  const auto width_option = get_size("BLOCKXSIZE");
  const auto height_option = get_size("BLOCKYSIZE");
  const bool is_tiled = options.FetchBool("TILED", true);
  if (!is_tiled && !height_option) return;
  const double width = is_tiled ? width_option.value_or(256) : shape.column_count;
  const double height = std::min<double>(height_option.value_or(256), is_tiled ? INFINITY : shape.row_count);
  const double block_bytes = width * height * cell_bytes;
  const double block_row_bytes = block_bytes * std::ceil(shape.column_count / width);
  const auto check_size = [&](const char* subject, double bytes, double max_bytes) {
    if (bytes <= max_bytes) return;
    throw Error(Message::option("co") +
                    std::format(" gives blocks of {} x {} cells, so {} takes {}, and the limit is {}", width,
                                height, subject, format_bytes(bytes), format_bytes(max_bytes)),
                "reduce BLOCKXSIZE or BLOCKYSIZE");
  };
  if (height > 1) check_size("one block", block_bytes, max_block_bytes);
  if (height > max_unchecked_row_count) check_size("one row of blocks", block_row_bytes, max_block_row_bytes);
}

}  // namespace

void set_raster_metadata(GDALDataset& dataset, const Destination& destination,
                         const Georeference& georeference, const Layout& layout, double nodata) {
  auto geotransform = georeference.file_affine();
  GDALSetGeoTransform(&dataset, geotransform.data());
  if (georeference.crs() != nullptr) dataset.SetSpatialRef(georeference.crs());
  for (const auto& [key, value] : destination.metadata) dataset.SetMetadataItem(key.c_str(), value.c_str());
  // Under a vertical CRS, GDAL reports the unit of the heights for a band that has no unit.
  const bool has_vertical_crs = georeference.crs() != nullptr && georeference.crs()->IsVertical() != 0;
  int band_number = 0;
  for (const auto& [name, unit, metadata] : layout.bands) {
    GDALRasterBand& band = *dataset.GetRasterBand(++band_number);
    band.SetDescription(name.c_str());
    band.SetUnitType(unit.empty() && has_vertical_crs ? "1" : unit.c_str());
    band.SetNoDataValue(nodata);
    for (const auto& [key, value] : metadata) band.SetMetadataItem(key.c_str(), value.c_str());
  }
}

RasterFormat::RasterFormat(const Destination& destination, const Shape& shape, const Layout& layout)
    : driver_(find_output_driver(destination.path, GDAL_DCAP_RASTER)) {
  if (driver_ == nullptr || driver_ == find_driver_by_name("VRT")) {
    throw Error("cannot write a raster as " + destination.display_name, "end its name in .tif");
  }
  const std::string name = get_driver_name();
  for (const auto& option : destination.creation_options) options_.AddString(option.c_str());
  if (!options_.empty()) {
    const GdalErrors errors;
    errors.check(GDALValidateCreationOptions(driver_, options_.List()) != 0,
                 "a value of " + Message::option("co") + " is not valid for " + name,
                 "see gdalinfo --format " + name);
  }
  if (name == "GTiff") {
    is_default_tiff_ = options_.empty();
    // GDAL then leaves the tiles unwritten, for TiffTileWriter. The file does not record SPARSE_OK.
    if (is_default_tiff_) options_.SetNameValue("SPARSE_OK", "YES").SetNameValue("ENDIANNESS", "NATIVE");
    set_tiff_defaults(layout);
    // A copied GeoTIFF is pixel-interleaved, so each of its blocks holds all bands.
    const std::size_t cell_bytes = (is_copied_ ? layout.bands.size() : 1) * get_storage_bytes(layout.storage);
    check_tiff_block_size(options_, shape, static_cast<double>(cell_bytes));
  }
  // By default, the full tiles of a Byte raster are lossy JPEG.
  if (name == "GPKG" && layout.storage == Storage::byte) set_default_option("TILE_FORMAT", "PNG");
  // These histories would contain the staging path.
  if (name == "ISIS3") options_.SetNameValue("ADD_GDAL_HISTORY", "NO");
  if (name == "netCDF") {
    options_.SetNameValue("WRITE_GDAL_HISTORY", "NO");
    // The classic format has signed 32-bit offsets.
    const auto cell_bytes = static_cast<double>(layout.bands.size() * get_storage_bytes(layout.storage));
    if (static_cast<double>(shape.cell_count()) * cell_bytes > 2e9) set_default_option("FORMAT", "NC4");
  }
}

void RasterFormat::disable_worker_threads() { options_.SetNameValue("NUM_THREADS", nullptr); }

void RasterFormat::set_default_option(const char* key, const std::string& value) {
  if (options_.FetchNameValue(key) == nullptr) options_.SetNameValue(key, value.c_str());
}

void RasterFormat::set_tiff_defaults(const Layout& layout) {
  set_default_option("TILED", "YES");
  set_default_option("INTERLEAVE", "BAND");
  set_default_option("PHOTOMETRIC", "MINISBLACK");
  set_default_option("BIGTIFF", "IF_SAFER");
  if (!is_default_tiff_) set_default_option("NUM_THREADS", get_gdal_thread_option());
  set_default_option("COMPRESS", "DEFLATE");
  const std::string compression = to_lower_case(options_.FetchNameValue("COMPRESS"));
  // DEFLATE gets no predictor: WhiteboxTools 2.4 misreads floats under predictor 2 and aborts on predictor 3.
  if (compression == "deflate") set_default_option("ZLEVEL", "1");
  if (compression == "zstd") {
    set_default_option("ZSTD_LEVEL", "1");
    // Integer differencing compresses Float32 about as well as the floating-point predictor, in a third of
    // the time. Labels and masks compress best without a predictor.
    if (layout.storage == Storage::float32) set_default_option("PREDICTOR", "2");
    if (layout.storage == Storage::float64) set_default_option("PREDICTOR", "3");
  }
  // Written band by band, each pixel-interleaved tile would be recompressed once per band.
  is_copied_ = layout.bands.size() > 1 && to_lower_case(options_.FetchNameValue("INTERLEAVE")) != "band";
  if (is_copied_ && options_.FetchBool("TILED", true)) {
    const std::string side = std::to_string(choose_interleaved_tile_side(layout));
    set_default_option("BLOCKXSIZE", side);
    set_default_option("BLOCKYSIZE", side);
  }
}

std::string RasterFormat::get_intermediate_path(const std::string& path) {
  return to_utf8(
      to_path(path).replace_filename(std::format(".intermediate-{:x}.tif", std::hash<std::string>{}(path))));
}

GDALDatasetUniquePtr RasterFormat::create_tiff(const std::string& path, int column_count, int row_count,
                                               int band_count, Storage storage) const {
  // Uncompressed strips can be read in any order without the block cache; see finish_file().
  CPLStringList options =
      is_copied_ ? CPLStringList(CSLTokenizeString("INTERLEAVE=BAND PHOTOMETRIC=MINISBLACK BLOCKYSIZE=32"))
                 : options_;
  const std::string tiff_path = is_copied_ ? get_intermediate_path(path) : path;
  return GDALDatasetUniquePtr(find_driver_by_name("GTiff")->Create(
      tiff_path.c_str(), column_count, row_count, band_count, get_gdal_type(storage), options.List()));
}

void RasterFormat::set_metadata(GDALDataset& tiff, const Destination& destination,
                                const Georeference& georeference, const Layout& layout, double nodata) const {
  set_raster_metadata(tiff, destination, georeference, layout, nodata);
  if (get_driver_name() == "netCDF") set_time_axis_metadata(tiff, layout);
  // The SAGA driver rejects a cell width and height that differ even by a rounding error.
  auto geotransform = georeference.file_affine();
  if (get_driver_name() == "SAGA" && std::abs(geotransform[1] + geotransform[5]) < 1e-9 * geotransform[1]) {
    geotransform[5] = -geotransform[1];
    GDALSetGeoTransform(&tiff, geotransform.data());
  }
}

bool RasterFormat::finish_file(const std::string& path) const {
  if (!is_copied_) return true;
  const std::string intermediate_path = get_intermediate_path(path);
  const BlockCacheLimit cache_limit(copy_cache_bytes);
  auto source = [&] {
    const CPLConfigOptionSetter direct_io("GTIFF_DIRECT_IO", "YES", false);
    return try_open_dataset(intermediate_path, GDAL_OF_RASTER);
  }();
  CPLStringList options = options_;
  const bool succeeded = source && GDALDatasetUniquePtr(driver_->CreateCopy(
                                       path.c_str(), source.get(), TRUE, options.List(), nullptr, nullptr));
  // GdalErrors::check() needs the errno of the copy, and not that of the cleanup.
  const int copy_errno = errno;
  source.reset();
  std::error_code error_code;
  for (const char* suffix : {"", ".aux.xml"}) {
    std::filesystem::remove(to_path(intermediate_path + suffix), error_code);
  }
  errno = copy_errno;
  return succeeded;
}

}  // namespace thalweg
