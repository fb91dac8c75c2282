#include "io/common/gdal_support.hpp"

#include <gdal_pam.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <mutex>
#include <string_view>
#include <system_error>

#include "thalweg/error.hpp"

namespace thalweg {
namespace {

#ifdef EDQUOT
constexpr int quota_error = EDQUOT;
#else
constexpr int quota_error = ENOSPC;
#endif

bool is_disk_error(int error_number) {
  return error_number == ENOSPC || error_number == EFBIG || error_number == EIO ||
         error_number == quota_error;
}

GDALDriverManager& get_driver_manager() {
  static std::once_flag once;
  // Inside a GDAL program, the host has already chosen which drivers to register.
  std::call_once(once, [] {
    if (GDALGetDriverByName("GTiff") == nullptr) GDALAllRegister();
  });
  return *GetGDALDriverManager();
}

}  // namespace

GdalErrors::GdalErrors() {
  CPLPushErrorHandlerEx(record_message, this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
  errno = 0;
}

GdalErrors::~GdalErrors() { CPLPopErrorHandler(); }

void GdalErrors::record_message(CPLErr level, CPLErrorNum /*number*/, const char* message) {
  auto& errors = *static_cast<GdalErrors*>(CPLGetErrorHandlerUserData());
  errors.disk_error_ = errors.get_disk_error();
  // SQLite rolls back before it reports this, which overwrites errno.
  if (std::string_view(message).contains("database or disk is full")) errors.disk_error_ = ENOSPC;
  auto& first_message = level >= CE_Failure ? errors.failure_ : errors.warning_;
  if (!first_message.empty()) return;
  first_message = std::string_view(message).substr(0, 400);
  std::ranges::replace(first_message, '\n', ' ');
}

int GdalErrors::get_disk_error() const {
  return disk_error_ == 0 && is_disk_error(errno) ? errno : disk_error_;
}

void GdalErrors::check(bool succeeded, const Message& cause, const Message& remedy) const {
  // The GeoJSON driver, among others, ignores failed writes, so errno is the only evidence of them.
  if (!succeeded || !failure_.empty() || has_disk_error()) fail(cause, remedy);
}

void GdalErrors::fail(const Message& cause, const Message& remedy) const {
  if (const int error_number = get_disk_error(); error_number != 0) {
    throw Error(cause + std::format(" ({})", std::generic_category().message(error_number)),
                error_number == EIO ? "check the disk and its connection"
                                    : "check the disk's free space, its quota and the file size limit");
  }
  const std::string& reason = failure_.empty() ? warning_ : failure_;
  throw Error(reason.empty() ? cause : cause + std::format(" (GDAL: {})", reason), remedy);
}

GDALDriver* find_driver_by_name(const char* name) { return get_driver_manager().GetDriverByName(name); }

GDALDriver* find_output_driver(const std::string& path, const char* capability) {
  const std::string extension = CPLGetExtension(path.c_str());
  for (int i = 0; i < get_driver_manager().GetDriverCount(); ++i) {
    GDALDriver* driver = get_driver_manager().GetDriver(i);
    const auto has_item = [&](const char* item) { return driver->GetMetadataItem(item) != nullptr; };
    if (has_item(capability) && has_item(GDAL_DMD_EXTENSIONS) &&
        CPLStringList(CSLTokenizeString(driver->GetMetadataItem(GDAL_DMD_EXTENSIONS)))
                .FindString(extension.c_str()) >= 0 &&
        (has_item(GDAL_DCAP_CREATE) ||
         (has_item(GDAL_DCAP_CREATECOPY) && EQUAL(capability, GDAL_DCAP_RASTER)))) {
      return driver;
    }
  }
  return nullptr;
}

void disable_sidecar_saving(GDALDataset* dataset) {
  if (auto* pam_dataset = dynamic_cast<GDALPamDataset*>(dataset))
    pam_dataset->SetPamFlags(pam_dataset->GetPamFlags() | GPF_NOSAVE);
}

GDALDatasetUniquePtr try_open_dataset(const std::string& name, unsigned open_flags) {
  get_driver_manager();
  const GdalErrors suppressed_errors;
  GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), open_flags | GDAL_OF_INTERNAL));
  disable_sidecar_saving(dataset.get());
  return dataset;
}

GDALDatasetUniquePtr open_dataset(const std::string& name, unsigned open_flags) {
  get_driver_manager();
  const GdalErrors errors;
  // At exit GDAL closes every dataset that is not internal, even if a Job still uses it.
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open(name.c_str(), open_flags | GDAL_OF_INTERNAL | GDAL_OF_VERBOSE_ERROR));
  if (!dataset) {
    errors.fail(
        std::format("cannot open {} as {}", name, open_flags == GDAL_OF_RASTER ? "a raster" : "features"),
        "check its name and format");
  }
  disable_sidecar_saving(dataset.get());
  return dataset;
}

GDALDatasetUniquePtr wrap_cells(const Georeference& georeference, RowRange rows, void* first_cell,
                                GDALDataType type, std::size_t pitch) {
  const Shape& shape = georeference.shape();
  GDALDatasetUniquePtr dataset(
      find_driver_by_name("MEM")->Create("", shape.column_count, rows.bottom - rows.top, 0, type, nullptr));
  std::array<char, 32> address{};
  CPLPrintPointer(address.data(), first_cell, address.size() - 1);
  CPLStringList options;
  options.SetNameValue("DATAPOINTER", address.data());
  options.SetNameValue("LINEOFFSET", std::to_string(pitch * GDALGetDataTypeSizeBytes(type)).c_str());
  dataset->AddBand(type, options.List());
  auto affine = georeference.affine();
  std::tie(affine[0], affine[3]) = std::tuple_cat(georeference.to_crs(0, rows.top));
  GDALSetGeoTransform(dataset.get(), affine.data());
  dataset->SetSpatialRef(georeference.crs());
  return dataset;
}

std::unique_ptr<OGRCoordinateTransformation> create_crs_transformation(const OGRSpatialReference* source_crs,
                                                                       const OGRSpatialReference* target_crs,
                                                                       const std::string& source_name) {
  if (!is_on_globe(source_crs) || !is_on_globe(target_crs) || source_crs->IsSame(target_crs) != 0)
    return nullptr;
  const GdalErrors errors;
  std::unique_ptr<OGRCoordinateTransformation> transformation(
      OGRCreateCoordinateTransformation(source_crs, target_crs));
  if (!transformation)
    errors.fail("cannot reproject " + source_name + " to the DEM's CRS", "check both CRSs");
  return transformation;
}

}  // namespace thalweg
