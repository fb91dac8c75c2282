// Opens a DEM and validates its header. dem_heights.cpp reads its cells.
#include "io/raster/dem.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "io/raster/band_decoder.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr int max_dem_dimension = 1 << 30;

bool is_named_hillshade(const std::string& name, GDALRasterBand& band) {
  return to_lower_case(std::string(CPLGetBasename(name.c_str())) + " " + band.GetDescription())
      .contains("hillshade");
}

/// Throws an Error if the header shows that `band` holds something other than heights.
void check_is_elevation_band(GDALRasterBand& band, const std::string& name) {
  const auto throw_not_a_dem = [&](const std::string& description) {
    throw Error(std::format("{} is {}, not a DEM", name, description),
                "give the elevations, or set " + Message::option("z-unit") + " if these are heights");
  };
  GDALDataset& dataset = *band.GetDataset();
  const GDALDataType type = band.GetRasterDataType();
  const GDALColorInterp colour = band.GetColorInterpretation();
  if (type == GDT_Byte ? dataset.GetRasterCount() >= 3 || band.GetColorTable() != nullptr
                       : colour >= GCI_RedBand && colour <= GCI_BlueBand && type == GDT_UInt16) {
    throw_not_a_dem("a colour image");
  }
  const char* product = dataset.GetMetadataItem("THALWEG_PRODUCT");
  if (product != nullptr && !EQUAL(product, "filled") && !parse_height_unit(band.GetUnitType())) {
    throw_not_a_dem(std::format("Thalweg's {}", product));
  }
  if (GDALDataTypeIsInteger(type) != 0 && is_named_hillshade(name, band)) throw_not_a_dem("a hillshade");
}

GDALRasterBand* select_height_band(GDALDataset& dataset, const std::string& name,
                                   const DemOverrides& overrides) {
  const GdalErrors quiet;
  const int band_index = overrides.band.value_or(list_data_bands(dataset, name).front());
  if (band_index > dataset.GetRasterCount()) {
    throw Error(std::format("{} has no band {}", name, band_index),
                "set " + Message::option("band") + std::format(" from 1 to {}", dataset.GetRasterCount()));
  }
  GDALRasterBand* band = dataset.GetRasterBand(band_index);
  if (GDALDataTypeIsComplex(band->GetRasterDataType()) != 0) {
    throw Error(std::format("{} holds complex numbers, not heights", name), "give a DEM");
  }
  if (overrides.z_unit.empty()) check_is_elevation_band(*band, name);
  return band;
}

bool looks_like_degrees(const Georeference::Affine& affine, int column_count, int row_count) {
  const double width = std::abs(affine[1]) * column_count;
  const auto is_within = [](double start, double extent, double limit) {
    return std::max(std::abs(start), std::abs(start + extent)) <= limit;
  };
  return is_within(affine[0], affine[1] * column_count, 361) &&
         is_within(affine[3], affine[5] * row_count, 91) &&
         (std::abs(affine[1]) < 0.099 || (affine[0] < -179 && std::abs(width - 360) < 1));
}

std::optional<OGRSpatialReference> parse_crs_override(const std::string& definition) {
  if (to_lower_case(definition) == "local") return {};
  const GdalErrors errors;
  OGRSpatialReference crs;
  const std::array<const char*, 2> offline_options{"ALLOW_NETWORK_ACCESS=NO", nullptr};
  if (crs.SetFromUserInput(definition.c_str(), offline_options.data()) != OGRERR_NONE ||
      (!is_on_globe(&crs) && crs.IsLocal() == 0)) {
    errors.fail(Message::option("crs", definition) + " is not a horizontal CRS",
                "give a code such as EPSG:4326, WKT, or local");
  }
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

/// GDAL reports the vertical CRS of a GeoTIFF 1.0 file only on request, but always copies its unit to the
/// band.
std::optional<OGRSpatialReference> read_hidden_depth_crs(GDALRasterBand& band, const std::string& name) {
  if (band.GetDataset()->GetDriver() != find_driver_by_name("GTiff") || *band.GetUnitType() == '\0')
    return {};
  const CPLConfigOptionSetter report_compound_crs("GTIFF_REPORT_COMPD_CS", "YES", false);
  const auto dataset = try_open_dataset(name, GDAL_OF_RASTER);
  if (!dataset || !has_depth_axis(dataset->GetSpatialRef())) return {};
  return *dataset->GetSpatialRef();
}

std::optional<OGRSpatialReference> read_dem_crs(GDALRasterBand& band, const std::string& name) {
  auto crs = read_raster_crs(*band.GetDataset(), name);
  if (crs && crs->IsVertical() == 0) {
    if (auto depth_crs = read_hidden_depth_crs(band, name)) return depth_crs;
  }
  return crs;
}

}  // namespace

Dem::Dem(const std::string& name, const DemOverrides& overrides)
    : name_(name),
      overrides_(overrides),
      dataset_(open_dataset(name, GDAL_OF_RASTER)),
      band_(select_height_band(*dataset_, name, overrides)),
      georeference_(read_georeference()) {
  const GdalErrors quiet;
  // gdaldem copies a vertical CRS to its hillshades, so only the option proves that the values are heights.
  may_be_hillshade_ = (band_->GetRasterDataType() == GDT_Byte || is_named_hillshade(name, *band_)) &&
                      overrides.z_unit.empty() && is_exact_in_float32();
}

Georeference Dem::read_georeference() {
  const GdalErrors quiet;
  const int column_count = dataset_->GetRasterXSize();
  const int row_count = dataset_->GetRasterYSize();
  if (std::max(column_count, row_count) > max_dem_dimension) {
    throw Error(std::format("{} is {} x {} cells, and the maximum dimension is {}", name_, column_count,
                            row_count, max_dem_dimension),
                "split the raster");
  }
  Georeference::Affine affine{};
  if (GDALGetGeoTransform(dataset_.get(), affine.data()) != CE_None) {
    throw Error(std::format("{} has no cell size", name_),
                dataset_->GetGCPCount() > 0 ? "rectify it with gdalwarp" : "set one with gdal_edit -a_ullr");
  }
  auto crs = overrides_.crs.empty() ? read_dem_crs(*band_, name_) : parse_crs_override(overrides_.crs);
  OGRSpatialReference* const crs_or_null = crs ? &*crs : nullptr;
  if (overrides_.crs.empty() && !is_on_globe(crs_or_null) &&
      looks_like_degrees(affine, column_count, row_count)) {
    throw Error(std::format("{} has no CRS, and its cells of {} look like degrees", name_,
                            format_number(std::abs(affine[1]))),
                "set " + Message::option("crs", "EPSG:4326") + " if they are, or " +
                    Message::option("crs", "local") + " if they are metres");
  }
  vertical_axis_ = resolve_vertical_axis(*band_, name_, crs_or_null, overrides_.z_unit);
  if (crs && vertical_axis_.contradicts_crs) {
    auto axis_mapping = crs->GetDataAxisToSRSAxisMapping();
    axis_mapping.resize(2);
    crs->DemoteTo2D(nullptr);
    crs->SetDataAxisToSRSAxisMapping(axis_mapping);
  }
  return {column_count, row_count, affine, crs_or_null};
}

void Dem::report_assumptions(const WarningCallback& notice) const {
  const GdalErrors quiet;
  const std::size_t band_count = list_data_bands(*dataset_, name_).size();
  if (band_count > 1 && !overrides_.band) {
    notice(std::format("the DEM has {} bands, and band 1 was read; set ", band_count) +
           Message::option("band") + " to choose one");
  }
  if (const std::size_t subdataset_count = list_subdatasets(*dataset_, name_).size(); subdataset_count > 1) {
    notice(std::format(
        "the DEM has {} subdatasets, and a band of the first was read; gdalinfo lists their names",
        subdataset_count));
  }
  if (vertical_axis_.is_unit_assumed) {
    notice(std::format("the DEM declares no height unit, so feet ({}) were assumed from its CRS; set ",
                       height_unit().name) +
           Message::option("z-unit", "m") + " if the heights are metres");
  }
  if (vertical_axis_.is_depth) notice("the DEM declares depths, which were negated; outputs hold heights");
}

bool Dem::is_pixel_point() const {
  const char* convention = dataset_->GetMetadataItem(GDALMD_AREA_OR_POINT);
  return convention != nullptr && EQUAL(convention, GDALMD_AOP_POINT);
}

bool Dem::is_exact_in_float32() const { return is_exact_in_float(*band_); }

}  // namespace thalweg
