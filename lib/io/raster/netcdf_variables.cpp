#include "io/raster/netcdf_variables.hpp"

#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// Returns the first letter of the direction in a unit such as "degrees_east" or "degree_N", or else 0.
char get_axis_direction(const GDALDimension& dimension) {
  const auto coordinates = dimension.GetIndexingVariable();
  const std::string unit = coordinates ? to_lower_case(coordinates->GetUnit()) : "";
  if (!unit.starts_with("degree")) return 0;
  const std::size_t index = unit.find_first_not_of("s_ ", std::string_view("degree").size());
  return index == std::string::npos ? '\0' : unit[index];
}

}  // namespace

bool is_netcdf(GDALDataset& dataset) {
  return dataset.GetDriver() != nullptr && EQUAL(dataset.GetDriver()->GetDescription(), "netCDF");
}

std::shared_ptr<GDALMDArray> open_netcdf_variable(GDALDataset& dataset, const std::string& variable_name) {
  if (!is_netcdf(dataset) || variable_name.empty()) return {};
  const CPLStringList files(dataset.GetFileList());
  if (files.empty()) return {};
  const GDALDatasetUniquePtr container(GDALDataset::Open(files[0], GDAL_OF_MULTIDIM_RASTER));
  const auto group = container ? container->GetRootGroup() : nullptr;
  return group ? group->ResolveMDArray(variable_name, "/") : nullptr;
}

RowCoordinate find_row_coordinate(GDALRasterBand& band) {
  const char* variable_name = band.GetMetadataItem("NETCDF_VARNAME");
  const auto variable =
      variable_name != nullptr ? open_netcdf_variable(*band.GetDataset(), variable_name) : nullptr;
  if (!variable || variable->GetDimensionCount() < 2) return RowCoordinate::unknown;
  const auto& dimensions = variable->GetDimensions();
  const std::string directions{get_axis_direction(*dimensions[dimensions.size() - 2]),
                               get_axis_direction(*dimensions.back())};
  if (directions == "ne") return RowCoordinate::longitude;
  return directions == "en" ? RowCoordinate::latitude : RowCoordinate::unknown;
}

}  // namespace thalweg
