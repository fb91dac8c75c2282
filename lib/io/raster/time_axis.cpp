#include "io/raster/time_axis.hpp"

#include <gdal_priv.h>

#include "platform/strings.hpp"

namespace thalweg {

void set_time_axis_metadata(GDALDataset& dataset, const Layout& layout) {
  const auto& first_metadata = layout.bands.front().metadata;
  if (!first_metadata.contains("TIME_BEGIN")) return;
  const std::string product = dataset.GetMetadataItem("THALWEG_PRODUCT");
  const std::string variable = CPLString(product).replaceAll('-', '_');
  std::vector<std::string> times;
  for (const Band& band : layout.bands) {
    times.push_back(band.metadata.at("TIME_SECONDS"));
    // The driver would apply the first band's metadata to the whole variable, so replace it.
    CPLStringList metadata;
    metadata.SetNameValue("NETCDF_VARNAME", variable.c_str());
    metadata.SetNameValue("long_name", product.c_str());
    metadata.SetNameValue("units", band.unit.c_str());
    dataset.GetRasterBand(static_cast<int>(times.size()))->SetMetadata(metadata.List());
  }
  const std::string start =
      CPLString(first_metadata.at("TIME_BEGIN")).replaceAll('T', ' ').replaceAll('Z', "");
  constexpr int netcdf_double = 6;
  dataset.SetMetadataItem("NETCDF_DIM_EXTRA", "{time}");
  dataset.SetMetadataItem("NETCDF_DIM_time_DEF",
                          CPLSPrintf("{%d,%d}", dataset.GetRasterCount(), netcdf_double));
  dataset.SetMetadataItem("NETCDF_DIM_time_VALUES", ("{" + join(times, ",") + "}").c_str());
  dataset.SetMetadataItem("time#standard_name", "time");
  dataset.SetMetadataItem("time#units", ("seconds since " + start).c_str());
}

}  // namespace thalweg
