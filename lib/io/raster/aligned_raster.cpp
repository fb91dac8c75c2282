#include "io/raster/aligned_raster.hpp"

#include <gdal_alg.h>
#include <gdal_utils.h>
#include <ogr_geometry.h>
#include <ogrsf_frmts.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "io/raster/band_reader.hpp"
#include "io/raster/netcdf_variables.hpp"
#include "io/raster/warp_source.hpp"
#include "io/vector/vector_source.hpp"
#include "platform/thread_pool.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// How a raster's grid relates to the DEM's.
struct Alignment {
  bool is_same_grid = false;
  bool is_finer = false;
  SourceGrid source_grid;
};

/// If the raster circles the globe, moves its seam to the longitude opposite `centre_longitude`.
void recentre_global_grid(SourceGrid& grid, int column_count, double centre_longitude, double period) {
  Georeference::Affine& affine = grid.affine;
  const double period_columns = std::round(period / affine[1]);
  // Cell sizes derived from float32 coordinates, as in netCDF, are inexact.
  const bool is_global = affine[2] == 0 && affine[4] == 0 && period_columns >= 1 &&
                         period_columns <= column_count &&
                         std::abs(period / affine[1] - period_columns) < 0.1;
  if (!is_global) return;
  // GDAL wraps reprojected longitudes only if the extent does not exceed the period, even by rounding.
  affine[1] = period / period_columns * (1 - 1e-14);
  const double shift = std::round((centre_longitude - period / 2 - affine[0]) / affine[1]);
  affine[0] += shift * affine[1];
  grid.period_column_count = static_cast<int>(period_columns);
  grid.first_column = static_cast<int>(shift - period_columns * std::floor(shift / period_columns));
}

/// Returns the raster's CRS. A netCDF grid of longitudes and latitudes often states none, and is then WGS 84.
std::optional<OGRSpatialReference> read_source_crs(GDALDataset& source, const std::string& name,
                                                   RowCoordinate row_coordinate) {
  auto crs = read_raster_crs(source, name);
  if (crs || row_coordinate == RowCoordinate::unknown) return crs;
  crs.emplace().SetWellKnownGeogCS("WGS84");
  crs->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

Alignment compute_alignment(GDALDataset& source, const OGRSpatialReference* source_crs,
                            RowCoordinate row_coordinate, const std::string& name,
                            const Georeference& georeference) {
  const Shape& shape = georeference.shape();
  const int column_count = source.GetRasterXSize();
  const int row_count = source.GetRasterYSize();
  const bool is_same_size = column_count == shape.column_count && row_count == shape.row_count;
  SourceGrid grid;
  if (GDALGetGeoTransform(&source, grid.affine.data()) != CE_None) {
    if (is_same_size) return {.is_same_grid = true};
    throw Error(std::format("{} has no geotransform, and its size differs from the DEM's", name),
                "georeference it");
  }
  // GDAL takes the last dimension as x, even where it is the latitude, as in IMERG's files.
  if (row_coordinate == RowCoordinate::latitude && grid.affine[2] == 0)
    std::ranges::rotate(grid.affine, grid.affine.begin() + 3);
  // The warper reprojects only if both have a CRS.
  if (is_on_globe(source_crs) && is_on_globe(georeference.crs())) grid.crs = source_crs;
  const auto to_source_crs = create_crs_transformation(georeference.crs(), source_crs, name);
  const auto get_source_coordinates = [&](double x, double y) {
    auto coordinates = georeference.to_crs(x, y);
    if (to_source_crs) to_source_crs->Transform(1, coordinates.data(), &coordinates[1]);
    return coordinates;
  };
  const double centre_east = get_source_coordinates(shape.column_count / 2.0, shape.row_count / 2.0)[0];
  const double period = std::isfinite(centre_east)
                            ? get_longitude_period(is_on_globe(source_crs) ? source_crs : georeference.crs())
                            : 0;
  const double source_centre_east =
      grid.affine[0] + (grid.affine[1] * column_count + grid.affine[2] * row_count) / 2;
  grid.affine[0] += wrap_longitude(source_centre_east, centre_east, period) - source_centre_east;

  Georeference::Affine inverse{};
  if (GDALInvGeoTransform(grid.affine.data(), inverse.data()) == 0) {
    throw Error(std::format("the geotransform of {} has a cell size of 0", name), "repair it with gdal_edit");
  }
  const auto get_source_pixel = [&](double x, double y) {
    const auto [east, north] = get_source_coordinates(x, y);
    GridPoint pixel;
    GDALApplyGeoTransform(inverse.data(), wrap_longitude(east, centre_east, period), north, &pixel.x,
                          &pixel.y);
    return pixel;
  };
  const auto is_same_cell = [&](int x, int y) {
    const GridPoint pixel = get_source_pixel(x + 0.5, y + 0.5);
    return std::hypot(pixel.x - x - 0.5, pixel.y - georeference.to_file_row(y) - 0.5) < 1e-3;
  };
  const GridPoint centre = get_source_pixel(shape.column_count / 2.0, shape.row_count / 2.0);
  const GridPoint diagonal = get_source_pixel(shape.column_count / 2.0 + 1, shape.row_count / 2.0 + 1);
  if (period > 0) recentre_global_grid(grid, column_count, centre_east, period);
  return {.is_same_grid = is_same_size && is_same_cell(0, 0) && is_same_cell(column_count - 1, 0) &&
                          is_same_cell(0, row_count - 1),
          .is_finer = std::hypot(diagonal.x - centre.x, diagonal.y - centre.y) > 1.5,
          .source_grid = grid};
}

/// Calls `visit` with a dataset over each strip of a grid's cells. GDAL's results depend slightly on the
/// strips, so their height depends only on the DEM's size.
template <class T>
void for_each_strip(const Georeference& georeference, const HostView<T>& cells,
                    const std::function<void(GDALDataset&)>& visit) {
  const Shape& shape = georeference.shape();
  const int strip_row_count = std::max((1 << 22) / shape.column_count, 1);
  for (RowRange rows; rows.bottom < shape.row_count;) {
    rows = {rows.bottom, rows.bottom + std::min(strip_row_count, shape.row_count - rows.bottom)};
    const auto strip = cells.subspan(shape.get_index(0, rows.top),
                                     shape.get_index(0, rows.bottom) - shape.get_index(0, rows.top));
    visit(*wrap_cells(georeference, rows, strip.data(), std::is_same_v<T, float> ? GDT_Float32 : GDT_Byte,
                      shape.pitch));
  }
}

void warp_strip(GDALDataset& source, const std::string& name, GDALDataset& strip, const char* resampling) {
  const GdalErrors errors;
  strip.GetRasterBand(1)->SetNoDataValue(std::numeric_limits<double>::quiet_NaN());
  if (source.GetSpatialRef() == nullptr) strip.SetSpatialRef(nullptr);
  CPLStringList arguments(
      CSLTokenizeString(std::format("-novshift -et 0.01 -wt Float32 -wo NUM_THREADS={} -r {}",
                                    get_gdal_thread_option(), resampling)
                            .c_str()));
  const std::unique_ptr<GDALWarpAppOptions, decltype(&GDALWarpAppOptionsFree)> options(
      GDALWarpAppOptionsNew(arguments.List(), nullptr), GDALWarpAppOptionsFree);
  GDALDatasetH source_handle = &source;
  errors.check(GDALWarp(nullptr, &strip, 1, &source_handle, options.get(), nullptr) != nullptr,
               std::format("cannot resample {} to the DEM's grid", name),
               "check its CRS, and that the file is complete");
  strip.FlushCache(false);
}

void copy_same_grid(GDALRasterBand& band, const std::string& name, const Georeference& georeference,
                    const CellRectangle& cells, const Device& device) {
  const BandReader reader{band, name, device, {.magnitude_limit = amount_magnitude_limit}};
  const auto statistics = reader.read<float>(
      [&](int first_column, int file_row, std::span<const float> values) {
        const std::size_t first_index = cells.get_index(first_column, georeference.to_file_row(file_row));
        std::ranges::copy(values, cells.values.subspan(first_index, values.size()).begin());
      },
      ignore_progress);
  const BandDecoder<float> decoder(band, reader.options);
  remove_sentinels(
      cells, statistics.sentinels, [&](double stored) { return decoder.apply_scale(stored); }, device);
}

/// Fills `values`, which is indexed like a grid and holds NaN beforehand.
void align_band(GDALRasterBand& band, const std::string& name, const Georeference& georeference,
                const GridContext& context, const HostView<float>& values, bool is_categorical) {
  GDALDataset& dataset = *band.GetDataset();
  const RowCoordinate row_coordinate = find_row_coordinate(band);
  const auto crs = read_source_crs(dataset, name, row_coordinate);
  const Alignment alignment =
      compute_alignment(dataset, crs ? &*crs : nullptr, row_coordinate, name, georeference);
  if (alignment.is_same_grid) {
    copy_same_grid(band, name, georeference, get_cell_rectangle(context.shape(), values), context.device());
  } else {
    check_raw_file_size(dataset, name);
    const auto source = create_warp_source(band, name, alignment.source_grid, context.device());
    const char* continuous_resampling = alignment.is_finer ? "average" : "bilinear";
    for_each_strip(georeference, values, [&](GDALDataset& strip) {
      warp_strip(*source, name, strip, is_categorical ? "near" : continuous_resampling);
    });
  }
}

/// As align_band(), for a raster of one band that must have data over the DEM.
void align_raster(const std::string& name, const Georeference& georeference, const GridContext& context,
                  const HostView<float>& values, bool is_categorical) {
  const GdalErrors quiet;
  const auto dataset = open_dataset(name, GDAL_OF_RASTER);
  align_band(*dataset->GetRasterBand(get_single_band(*dataset, name)), name, georeference, context, values,
             is_categorical);
  const CellRectangle cells = get_cell_rectangle(context.shape(), values);
  for (int y = 0; y < cells.row_count; ++y) {
    if (std::ranges::any_of(cells.get_row(y), [](float value) { return !std::isnan(value); })) return;
  }
  throw Error(std::format("{} has no data over the DEM", name), "check its extent and CRS");
}

/// Repairs polygons whose longitudes jump by a period where they cross the antimeridian, as they do after
/// reprojection. Any other long edge is taken literally, as in a box from -170 to 170 degrees.
class AntimeridianUnwrapper final : public OGRDefaultGeometryVisitor {
 public:
  explicit AntimeridianUnwrapper(const Georeference& georeference)
      : georeference_(georeference), period_(get_longitude_period(georeference.crs())) {}

  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRPolygon* polygon) override {
    if (polygon->IsEmpty() != 0 || !crosses_antimeridian(*polygon->getExteriorRing())) return;
    for (OGRLinearRing* ring : *polygon) {
      for (int index = 0; index < ring->getNumPoints(); ++index) {
        ring->setPoint(index, wrap_longitude(ring->getX(index), period_ / 2, period_), ring->getY(index));
      }
    }
  }

 private:
  [[nodiscard]] bool crosses_antimeridian(const OGRLinearRing& ring) const {
    const double max_edge_width = period_ / 36;
    int eastward_count = 0;
    int westward_count = 0;
    OGREnvelope unwrapped_bounds;
    for (int index = 1; index < ring.getNumPoints(); ++index) {
      const double jump = ring.getX(index) - ring.getX(index - 1);
      const double short_width = period_ - std::abs(jump);
      if (short_width > 0 && short_width < max_edge_width) ++(jump < 0 ? eastward_count : westward_count);
      unwrapped_bounds.Merge(wrap_longitude(ring.getX(index), period_ / 2, period_), 0);
    }
    // A ring around a pole crosses in one direction only.
    if (eastward_count == 0 || eastward_count != westward_count) return false;
    // A box from -179 to 179 degrees is ambiguous, so it crosses only if it then overlaps the DEM.
    const Shape& shape = georeference_.shape();
    const double dem_centre = georeference_.to_crs(shape.column_count / 2.0, shape.row_count / 2.0)[0];
    const auto& affine = georeference_.affine();
    const double dem_width = std::abs(affine[1]) * shape.column_count + std::abs(affine[2]) * shape.row_count;
    const double ring_centre = (unwrapped_bounds.MinX + unwrapped_bounds.MaxX) / 2;
    return 2 * std::abs(wrap_longitude(ring_centre, dem_centre, period_) - dem_centre) <
           dem_width + unwrapped_bounds.MaxX - unwrapped_bounds.MinX;
  }

  const Georeference& georeference_;
  double period_;
};

SpillableVector<std::uint8_t> rasterize_polygons(const std::string& name, const Georeference& georeference,
                                                 const GridContext& context) {
  const auto source = read_vector_source(name, 2, georeference.crs());
  const double period = get_longitude_period(georeference.crs());
  AntimeridianUnwrapper unwrapper(georeference);
  std::vector<OGRGeometryH> polygons;
  for (const auto& geometry : source.geometries) {
    if (!geometry || geometry->getDimension() != 2) continue;
    if (period > 0) geometry->accept(&unwrapper);
    polygons.push_back(OGRGeometry::ToHandle(geometry.get()));
  }
  if (polygons.empty())
    throw Error(std::format("{} contains no polygons", name), "give polygons or a raster");

  const GdalErrors errors;
  int band_index = 1;
  std::vector<double> burn_values(polygons.size(), 1);
  const auto longitude_shifts = period > 0 ? std::vector{-period, 0.0, period} : std::vector{0.0};
  auto inside = context.make_vector<std::uint8_t>(context.shape().padded_cell_count());
  for_each_strip(georeference, inside, [&](GDALDataset& strip) {
    Georeference::Affine affine{};
    GDALGetGeoTransform(&strip, affine.data());
    for (const double shift : longitude_shifts) {
      auto shifted_affine = affine;
      shifted_affine[0] += shift;
      GDALSetGeoTransform(&strip, shifted_affine.data());
      errors.check(
          GDALRasterizeGeometries(&strip, 1, &band_index, static_cast<int>(polygons.size()), polygons.data(),
                                  nullptr, nullptr, burn_values.data(), nullptr, nullptr, nullptr) == CE_None,
          std::format("cannot rasterize the polygons of {}", name));
    }
  });
  return inside;
}

GridContext create_file_context(const Georeference& file_grid, const GridContext& context) {
  return {context.device(), file_grid.shape(), file_grid.compute_spacings()};
}

}  // namespace

bool is_raster(const std::string& name) {
  // GDAL's XYZ driver would open a table of three columns as a raster.
  if (is_text_table(name)) return false;
  const auto dataset = try_open_dataset(name, GDAL_OF_RASTER);
  if (!dataset) return false;
  if (dataset->GetRasterCount() > 0) return true;
  if (list_subdatasets(*dataset, name).empty()) return false;
  const auto features = try_open_dataset(name, GDAL_OF_VECTOR);
  if (!features || features->GetLayerCount() == 0) return true;
  // GDAL presents a time axis as a table.
  return is_netcdf(*dataset) && features->GetLayer(0)->GetGeomType() == wkbNone;
}

bool is_integer_raster(const std::string& name) {
  const GdalErrors quiet;
  const auto dataset = open_dataset(name, GDAL_OF_RASTER);
  GDALRasterBand& band = *dataset->GetRasterBand(get_single_band(*dataset, name));
  return GDALDataTypeIsInteger(band.GetRasterDataType()) != 0 && band.GetScale() == 1 &&
         band.GetOffset() == 0;
}

Grid<float> read_aligned_raster(const std::string& name, const Georeference& georeference,
                                const GridContext& context, bool is_categorical) {
  if (const ColumnWrap& wrap = georeference.column_wrap()) {
    const Georeference& file_grid = georeference.get_file_grid();
    return wrap.repeat_grid<float>(
        read_aligned_raster(name, file_grid, create_file_context(file_grid, context), is_categorical),
        context, NAN);
  }
  auto grid = context.make_grid<float>(NAN);
  align_raster(name, georeference, context, grid.map_for_update(), is_categorical);
  return grid;
}

AlignedRaster::AlignedRaster(std::string name, const Georeference& georeference, GridContext context)
    : name_(std::move(name)), georeference_(&georeference), context_(std::move(context)) {
  const GdalErrors quiet;
  dataset_ = open_dataset(name_, GDAL_OF_RASTER);
}

Grid<float> AlignedRaster::read_band(int band_index) const {
  const GdalErrors quiet;
  GDALRasterBand& band = *dataset_->GetRasterBand(band_index);
  auto grid = context_.make_grid<float>(NAN);
  align_band(band, name_, *georeference_, context_, grid.map_for_update(), false);
  release_cached_blocks(band);
  return grid;
}

SpillableVector<std::uint8_t> read_region_mask(const std::string& name, const Georeference& georeference,
                                               const GridContext& context) {
  if (!is_raster(name)) return rasterize_polygons(name, georeference, context);
  if (const ColumnWrap& wrap = georeference.column_wrap()) {
    const Georeference& file_grid = georeference.get_file_grid();
    auto mask = context.make_vector<std::uint8_t>(context.shape().padded_cell_count());
    wrap.repeat_columns(file_grid.shape(),
                        read_region_mask(name, file_grid, create_file_context(file_grid, context)),
                        context.shape(), mask);
    return mask;
  }
  const auto values = context.make_vector<float>(context.shape().padded_cell_count(), NAN);
  align_raster(name, georeference, context, values, true);
  return context.generate_vector(
      values.size(), [&](std::size_t index) -> std::uint8_t { return std::abs(values[index]) > 0; });
}

}  // namespace thalweg
