#include "io/raster/registered_array.hpp"

#include <format>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "io/raster/array_conversion.hpp"

namespace thalweg {
namespace {

struct ArrayRegistry {
  std::mutex mutex;
  std::map<std::string, const InputArray*> arrays;
};

/// Never destroyed, because a Job in a static variable may be destroyed later.
ArrayRegistry& get_array_registry() {
  static auto* const registry = new ArrayRegistry;
  return *registry;
}

/// Returns a dataset that aliases the cells. GDAL's MEM driver is called directly, so no name holds an
/// address.
GDALDataset* create_array_dataset(const InputArray& array) {
  const ArrayView& cells = array.cells;
  const GDALDataType type = get_gdal_type(cells.type);
  GDALDatasetUniquePtr dataset(find_driver_by_name("MEM")->pfnCreate(
      "", static_cast<int>(cells.column_count), static_cast<int>(cells.row_count), 0, type, nullptr));
  const auto [row_stride, column_stride] = cells.strides.value();
  CPLStringList options;
  options.SetNameValue("DATAPOINTER", std::format("{}", cells.data).c_str());
  options.SetNameValue("LINEOFFSET", std::to_string(row_stride).c_str());
  options.SetNameValue("PIXELOFFSET", std::to_string(column_stride).c_str());
  if (!dataset || dataset->AddBand(type, options.List()) != CE_None) return nullptr;
  if (cells.nodata) dataset->GetRasterBand(1)->SetNoDataValue(*cells.nodata);
  if (auto geotransform = array.geotransform) GDALSetGeoTransform(dataset.get(), geotransform->data());
  if (!array.crs.empty()) dataset->SetProjection(array.crs.c_str());
  dataset->GetRasterBand(1)->SetUnitType(array.unit.c_str());
  return dataset.release();
}

GDALDataset* open_registered_array(GDALOpenInfo* open_info) {
  if (open_info->eAccess != GA_ReadOnly) return nullptr;
  std::unique_lock lock(get_array_registry().mutex);
  const auto& arrays = get_array_registry().arrays;
  const auto entry = arrays.find(open_info->pszFilename);
  if (entry == arrays.end()) return nullptr;
  const InputArray array = *entry->second;
  lock.unlock();
  return create_array_dataset(array);
}

/// Called on first use, so a program that passes no array has no such driver.
void register_array_driver() {
  constexpr const char* driver_name = "THALWEG_ARRAY";
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (find_driver_by_name(driver_name) != nullptr) return;
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription(driver_name);
  driver->SetMetadataItem(GDAL_DMD_LONGNAME, "Arrays passed to the Thalweg library");
  driver->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  driver->pfnIdentify = [](GDALOpenInfo* open_info) -> int { return is_array_name(open_info->pszFilename); };
  driver->pfnOpen = open_registered_array;
  GetGDALDriverManager()->RegisterDriver(driver.release());
}

std::string create_array_name(const std::string& label) {
  std::random_device random;
  return std::format("{}-array|credential:{:08x}{:08x}{:08x}{:08x}", label, random(), random(), random(),
                     random());
}

}  // namespace

RegisteredArray::RegisteredArray(const std::string& label, InputArray array)
    : name_(create_array_name(label)), array_(normalize_array(std::move(array), label + "-array")) {
  register_array_driver();
  const std::scoped_lock lock(get_array_registry().mutex);
  get_array_registry().arrays.emplace(name_, &array_);
}

RegisteredArray::~RegisteredArray() {
  const std::scoped_lock lock(get_array_registry().mutex);
  get_array_registry().arrays.erase(name_);
}

bool is_array_name(const std::string& name) {
  const std::scoped_lock lock(get_array_registry().mutex);
  return get_array_registry().arrays.contains(name);
}

}  // namespace thalweg
