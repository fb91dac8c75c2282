#include "io/vector/vector_source.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <format>

#include "io/common/gdal_support.hpp"
#include "io/common/prj_file.hpp"
#include "io/table/layer_table.hpp"
#include "io/table/spreadsheet.hpp"
#include "io/vector/coordinate_columns.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Returns an empty CRS if the layer has none.
OGRSpatialReference read_layer_crs(GDALDataset& dataset, OGRLayer& layer, const std::string& path) {
  // The shapefile driver reports an unreadable .prj as a failure, or not at all.
  const GdalErrors quiet;
  if (const OGRSpatialReference* crs = layer.GetSpatialRef()) return *crs;
  if (!EQUAL(dataset.GetDriverName(), "ESRI Shapefile")) return OGRSpatialReference();
  const CPLStringList files(dataset.GetFileList());
  for (int i = 0; i < files.size(); ++i) {
    if (EQUAL(CPLGetBasename(files[i]), layer.GetName()))
      return read_prj_sidecar(files[i]).value_or(OGRSpatialReference());
  }
  return read_prj_sidecar(path).value_or(OGRSpatialReference());
}

void reproject_geometry(OGRGeometry* geometry, OGRCoordinateTransformation* transformation) {
  if (geometry == nullptr || transformation == nullptr) return;
  const GdalErrors quiet;
  if (geometry->transform(transformation) != OGRERR_NONE) geometry->empty();
}

/// Reads features one at a time, so that those that `filter` rejects take no memory.
VectorSource read_layer_features(OGRLayer& layer, const std::string& path, bool reads_attributes,
                                 OGRCoordinateTransformation* transformation, const GeometryFilter& filter) {
  VectorSource source;
  const auto read_geometry = [&](const OGRFeature& feature) -> std::optional<std::size_t> {
    const OGRGeometry* stored = feature.GetGeometryRef();
    std::unique_ptr<OGRGeometry> geometry(
        stored != nullptr && stored->IsEmpty() == 0 ? stored->getLinearGeometry() : nullptr);
    reproject_geometry(geometry.get(), transformation);
    if (geometry && filter && !filter(*geometry)) return {};
    const std::size_t geometry_bytes = geometry ? geometry->WkbSize() : 0;
    source.geometries.push_back(std::move(geometry));
    return geometry_bytes;
  };
  source.table = read_layer_table(layer, path,
                                  {.reads_attributes = reads_attributes || layer.GetGeomType() == wkbNone,
                                   .may_skip_features = filter != nullptr,
                                   .visit_feature = read_geometry});
  return source;
}

void extract_wkt_column(VectorSource& source, std::size_t column, const std::string& name) {
  Table& table = source.table;
  const auto offset = static_cast<std::ptrdiff_t>(column);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    OGRGeometry* geometry = nullptr;
    OGRGeometryFactory::createFromWkt(table.rows[row][column].to_string().c_str(), nullptr, &geometry);
    source.geometries[row].reset(geometry);
    if (geometry == nullptr) throw Error(std::format("row {} of {} has no valid WKT", row + 1, name));
    table.rows[row].erase(table.rows[row].begin() + offset);
  }
  table.fields.erase(table.fields.begin() + offset);
}

/// Returns WGS 84, or the geographic CRS of a DEM of another planet.
OGRSpatialReference get_lon_lat_crs(const OGRSpatialReference* dem_crs, const std::string& name) {
  if (!is_on_globe(dem_crs))
    throw Error(name + " is in degrees but the DEM has no CRS", "give it with " + Message::option("crs"));
  OGRSpatialReference crs;
  if (std::abs(dem_crs->GetSemiMajor() / SRS_WGS84_SEMIMAJOR - 1) < 0.01) {
    crs.SetWellKnownGeogCS("WGS84");
  } else {
    crs.CopyGeogCSFrom(dem_crs);
  }
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

/// Creates geometries from a table's columns. Replaces `source_crs`, which may be empty, if it is not
/// geographic and the columns are.
void create_row_geometries(VectorSource& source, const std::string& name, int dimension,
                           OGRSpatialReference& source_crs, const OGRSpatialReference* dem_crs) {
  source.geometries.resize(source.table.rows.size());
  if (const auto wkt = find_field(source.table.fields, {"wkt", "geometry", "geom"})) {
    extract_wkt_column(source, *wkt, name);
    return;
  }
  if (dimension > 0) return;
  const auto [x, y] = find_coordinate_columns(source.table, name);
  if (x.is_angle && source_crs.IsGeographic() == 0) source_crs = get_lon_lat_crs(dem_crs, name);
  // Coordinates without a CRS on the globe are not reprojected, so they are in the DEM's CRS.
  const OGRSpatialReference* crs = is_on_globe(&source_crs) ? &source_crs : dem_crs;
  const auto x_values = read_coordinate_column(source.table, x, crs, name);
  const auto y_values = read_coordinate_column(source.table, y, crs, name);
  for (std::size_t row = 0; row < x_values.size(); ++row) {
    source.geometries[row] = std::make_unique<OGRPoint>(x_values[row], y_values[row]);
  }
}

}  // namespace

VectorSource read_vector_source(const std::string& name, int dimension, const OGRSpatialReference* crs,
                                const GeometryFilter& filter, bool reads_attributes) {
  const GdalErrors quiet;
  const auto [path, layer_name] = split_layer_name(name);
  const bool is_plain_table = is_text_table(path) || is_spreadsheet(path);
  VectorSource source;
  OGRSpatialReference source_crs;
  if (is_plain_table) {
    source.table = read_table(name);
  } else {
    // Every point is retained, whereas most of a large file of lines may be outside the DEM.
    if (dimension == 0) check_text_layer_size(path);
    const auto dataset = open_dataset(path, GDAL_OF_VECTOR);
    OGRLayer& layer = select_layer(*dataset, path, layer_name, dimension);
    source_crs = read_layer_crs(*dataset, layer, path);
    source = read_layer_features(layer, path, reads_attributes || dimension == 0,
                                 create_crs_transformation(&source_crs, crs, name).get(), filter);
  }
  const bool has_geometries =
      std::ranges::any_of(source.geometries, [](const auto& geometry) { return !!geometry; });
  if (has_geometries || source.table.rows.empty()) return source;

  if (is_plain_table) source_crs = read_prj_sidecar(path).value_or(source_crs);
  create_row_geometries(source, name, dimension, source_crs, crs);
  const auto transformation = create_crs_transformation(&source_crs, crs, name);
  for (const auto& geometry : source.geometries) reproject_geometry(geometry.get(), transformation.get());
  // A rejected geometry becomes null, so that the others keep the indices of their rows.
  for (auto& geometry : source.geometries) {
    if (filter && geometry && !filter(*geometry)) geometry.reset();
  }
  return source;
}

}  // namespace thalweg
