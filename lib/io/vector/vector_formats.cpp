#include "io/vector/vector_formats.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "io/common/destination.hpp"
#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

enum class CrsSupport : char {
  any,            ///< Includes tables, which hold no CRS and assume none.
  epsg_code,      ///< The CRS is stored as a code.
  epsg_or_wgs84,  ///< Features in a CRS without a code are reprojected to WGS 84.
  wgs84,          ///< Features are always reprojected to WGS 84.
};

struct VectorFormat {
  std::string_view driver_name;
  CrsSupport crs_support = CrsSupport::any;
};

/// GDAL's other writers, such as DXF, GPX, MapInfo and MVT, reject fields or generalise the geometry.
constexpr std::array vector_formats{
    VectorFormat{"GPKG"},
    VectorFormat{"FlatGeobuf"},
    VectorFormat{"ESRI Shapefile"},
    VectorFormat{"SQLite"},
    VectorFormat{"OpenFileGDB"},
    VectorFormat{"Parquet"},
    VectorFormat{"Arrow"},
    VectorFormat{"OGR_GMT"},
    VectorFormat{"PGDUMP"},
    VectorFormat{"CSV"},
    VectorFormat{"XLSX"},
    VectorFormat{"ODS"},
    VectorFormat{"GML", CrsSupport::epsg_code},
    VectorFormat{"JML", CrsSupport::epsg_code},
    VectorFormat{"GeoJSON", CrsSupport::epsg_or_wgs84},
    VectorFormat{"GeoJSONSeq", CrsSupport::wgs84},
    VectorFormat{"KML", CrsSupport::wgs84},
    VectorFormat{"LIBKML", CrsSupport::wgs84},
};

/// Returns null if `driver` is null or not supported.
const VectorFormat* find_vector_format(const GDALDriver* driver) {
  if (driver == nullptr) return nullptr;
  const auto* format =
      std::ranges::find(vector_formats, driver->GetDescription(), &VectorFormat::driver_name);
  return format != vector_formats.end() ? format : nullptr;
}

bool converts_to_wgs84(const OGRSpatialReference* crs) {
  constexpr double max_radius_error = 0.01;  // Every ellipsoid of the Earth is within 1 % of WGS 84's.
  return is_on_globe(crs) && std::abs(crs->GetSemiMajor() / SRS_WGS84_SEMIMAJOR - 1) < max_radius_error;
}

bool supports_crs(CrsSupport support, const OGRSpatialReference* crs) {
  switch (support) {
    case CrsSupport::epsg_code:
      return crs == nullptr || has_epsg_code(*crs);
    case CrsSupport::epsg_or_wgs84:
      return crs == nullptr || converts_to_wgs84(crs);
    case CrsSupport::wgs84:
      return converts_to_wgs84(crs);
    default:
      return true;
  }
}

}  // namespace

bool has_epsg_code(const OGRSpatialReference& crs) {
  const char* authority = crs.GetAuthorityName(nullptr);
  return authority != nullptr && EQUAL(authority, "EPSG");
}

bool is_vector_format(const std::string& path) {
  return find_vector_format(find_output_driver(path, GDAL_DCAP_VECTOR)) != nullptr;
}

GDALDriver& select_vector_driver(const std::string& path, const std::string& display_name,
                                 const OGRSpatialReference* crs) {
  GDALDriver* driver = find_output_driver(path, GDAL_DCAP_VECTOR);
  const VectorFormat* format = find_vector_format(driver);
  const char* remedy = "end its name in .gpkg, .fgb or .shp";
  if (format == nullptr) throw Error(std::format("cannot write features as {}", display_name), remedy);
  if (supports_crs(format->crs_support, crs)) return *driver;
  if (crs == nullptr) {
    throw Error(std::format("{} must be in longitude and latitude, and the DEM has no CRS", display_name),
                "set " + Message::option("crs") + ", or " + remedy);
  }
  throw Error(std::format("{} cannot hold the DEM's CRS, \"{}\"", display_name,
                          crs->GetName() != nullptr ? crs->GetName() : "unnamed"),
              remedy);
}

bool holds_several_layers(const std::string& path) {
  GDALDriver* driver = find_output_driver(path, GDAL_DCAP_VECTOR);
  // The shapefile driver's "dataset of several layers" is a directory.
  return driver != nullptr && driver->GetMetadataItem(GDAL_DCAP_MULTIPLE_VECTOR_LAYERS) != nullptr &&
         !EQUAL(driver->GetDescription(), "ESRI Shapefile");
}

std::string get_side_file_path(const std::string& path, const std::string& layer_name) {
  auto file = to_path(path);
  return to_utf8(file.replace_filename(
      to_path(std::format("{}_{}{}", to_utf8(file.stem()), layer_name, to_utf8(file.extension())))));
}

}  // namespace thalweg
