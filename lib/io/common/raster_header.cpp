#include "io/common/raster_header.hpp"

#include <format>

#include "io/common/gdal_support.hpp"
#include "io/common/prj_file.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

[[noreturn]] void throw_ambiguous_subdataset(const std::string& name,
                                             const std::vector<std::string>& subdatasets) {
  throw Error(std::format("{} contains {} subdatasets, not a single band", name, subdatasets.size()),
              std::format("name one, such as {}", subdatasets.front()));
}

}  // namespace

int find_alpha_band(GDALDataset& dataset) {
  const int last_index = dataset.GetRasterCount();
  const bool has_alpha =
      last_index > 1 && dataset.GetRasterBand(last_index)->GetColorInterpretation() == GCI_AlphaBand;
  return has_alpha ? last_index : 0;
}

std::vector<std::string> list_subdatasets(GDALDataset& dataset, const std::string& name) {
  std::vector<std::string> subdatasets;
  if (STARTS_WITH_CI(name.c_str(), "GTIFF_DIR:")) return subdatasets;
  // The netCDF driver serves this domain through GetMetadata() alone.
  const CSLConstList metadata = dataset.GetMetadata("SUBDATASETS");
  while (const char* subdataset =
             CSLFetchNameValue(metadata, std::format("SUBDATASET_{}_NAME", subdatasets.size() + 1).c_str())) {
    if (subdataset == name) return {};
    subdatasets.emplace_back(subdataset);
  }
  return subdatasets;
}

std::vector<int> list_data_bands(GDALDataset& dataset, const std::string& name) {
  const int alpha_index = find_alpha_band(dataset);
  std::vector<int> band_indices;
  for (int index = 1; index <= dataset.GetRasterCount(); ++index) {
    if (index != alpha_index) band_indices.push_back(index);
  }
  if (!band_indices.empty()) return band_indices;
  const auto subdatasets = list_subdatasets(dataset, name);
  if (subdatasets.empty()) throw Error(std::format("{} contains no raster band", name));
  throw_ambiguous_subdataset(name, subdatasets);
}

int get_single_band(GDALDataset& dataset, const std::string& name) {
  const auto band_indices = list_data_bands(dataset, name);
  if (band_indices.size() > 1) {
    throw Error(
        std::format("{} has {} bands or time steps, but one band is expected", name, band_indices.size()),
        std::format("select one, as in \"vrt://{}?bands=1\", or extract it with gdal_translate -b", name));
  }
  const auto subdatasets = list_subdatasets(dataset, name);
  if (subdatasets.size() > 1) throw_ambiguous_subdataset(name, subdatasets);
  return band_indices.front();
}

std::string read_unit_attribute(GDALRasterBand& band) {
  for (const char* key : {"units", "unit", "GRIB_UNIT"}) {
    if (const char* item = band.GetMetadataItem(key); item != nullptr && !trim(item).empty())
      return trim(item);
  }
  return {};
}

std::optional<OGRSpatialReference> read_raster_crs(GDALDataset& dataset, const std::string& name) {
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  if (is_on_globe(crs)) return *crs;
  if (auto sidecar_crs = read_prj_sidecar(name)) return sidecar_crs;
  if (crs == nullptr || crs->IsEmpty()) return {};
  // GDAL invents a local CRS of unknown unit for a GeoTIFF whose only key says that its pixels are points.
  const char* unit_name = nullptr;
  crs->GetLinearUnits(&unit_name);
  if (crs->IsLocal() != 0 && unit_name != nullptr && EQUAL(unit_name, "unknown")) return {};
  return *crs;
}

}  // namespace thalweg
