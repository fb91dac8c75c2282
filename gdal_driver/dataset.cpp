#include "dataset.hpp"

#include <gdal_priv.h>
#include <ogrsf_frmts.h>

#include <algorithm>
#include <array>
#include <optional>

#include "cache.hpp"
#include "features.hpp"
#include "gdal_versions.hpp"
#include "host.hpp"

namespace thalweg::gdal {
namespace {

constexpr int block_size = 256;

/// Not a GDALPamDataset, so statistics and overviews are never written beside the DEM.
class ProductDataset final : public GDALDataset {
 public:
  ProductDataset(const Connection& connection, bool with_bands, bool with_layers);

  /// Naming the DEM here would let `gdalmanage delete`, or writing over this name, remove it.
  char** GetFileList() override { return nullptr; }

  const OGRSpatialReference* GetSpatialRef() const override { return crs_ ? &*crs_ : nullptr; }

#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 12, 0)
  CPLErr GetGeoTransform(GDALGeoTransform& geotransform) const override {
    geotransform = GDALGeoTransform(geotransform_.data());
#else
  CPLErr GetGeoTransform(double* geotransform) override {
    std::ranges::copy(geotransform_, geotransform);
#endif
    return nBands > 0 ? CE_None : CE_Failure;
  }

  int GetLayerCount() CONST_SINCE_3_12 override { return static_cast<int>(get_layers().size()); }

  CONST_SINCE_3_12 OGRLayer* GetLayer(int index) CONST_SINCE_3_12 override {
    return index >= 0 && index < GetLayerCount() ? get_layers()[index].get() : nullptr;
  }

  /// Returns the computed raster, or null after reporting the error.
  std::shared_ptr<Result> get_raster(const HostProgress& progress) {
    const std::scoped_lock lock(mutex_);
    if (!error_message_.empty()) {
      CPLError(CE_Failure, CPLE_AppDefined, "%s", error_message_.c_str());
    } else if (!raster_ &&
               !try_call([&] { raster_ = request_.value().get_or_compute_result(false, progress); }) &&
               CPLGetLastErrorNo() != CPLE_UserInterrupt) {
      error_message_ = CPLGetLastErrorMsg();  // Otherwise every block would repeat the job.
    }
    return raster_;
  }

 protected:
  /// At exit GDAL calls this on datasets that were left open, while the DEM's driver is still there.
  int CloseDependentDatasets() override {
    const bool had_request = request_.has_value();
    request_.reset();
    raster_.reset();
    return GDALDataset::CloseDependentDatasets() != 0 || had_request ? TRUE : FALSE;
  }

 private:
  const std::vector<std::unique_ptr<OGRLayer>>& get_layers() const {
    const std::scoped_lock lock(mutex_);
    if (with_layers_ && layers_.empty() && request_ &&
        !try_call([&] { layers_ = create_layers(request_->get_or_compute_result(true, {})); })) {
      const std::string message = CPLGetLastErrorMsg();
      const Product& product = request_->product();
      for (const auto& name : product.layers.empty() ? std::vector{product.name} : product.layers) {
        layers_.push_back(create_failed_layer(name, message));
      }
    }
    return layers_;
  }

  bool with_layers_;
  std::array<double, 6> geotransform_{0, 1, 0, 0, 0, 1};
  std::optional<OGRSpatialReference> crs_;

  mutable std::mutex mutex_;  ///< Guards the members below.
  mutable std::optional<Request> request_;
  mutable std::vector<std::unique_ptr<OGRLayer>> layers_;
  std::shared_ptr<Result> raster_;
  std::string error_message_;
};

class ProductBand final : public GDALRasterBand {
 public:
  explicit ProductBand(GDALRasterBand& metadata_source)
      : nodata_(metadata_source.GetNoDataValue()), unit_(metadata_source.GetUnitType()) {
    eDataType = metadata_source.GetRasterDataType();
    nBlockXSize = std::min(block_size, metadata_source.GetXSize());
    nBlockYSize = std::min(block_size, metadata_source.GetYSize());
    GDALRasterBand::SetDescription(metadata_source.GetDescription());
    GDALRasterBand::SetMetadata(metadata_source.GetMetadata(), "");
  }

  double GetNoDataValue(int* is_set) override {
    if (is_set != nullptr) *is_set = TRUE;
    return nodata_;
  }
  const char* GetUnitType() override { return unit_.c_str(); }
  GDALColorInterp GetColorInterpretation() override { return nBand == 1 ? GCI_GrayIndex : GCI_Undefined; }

 protected:
  CPLErr IReadBlock(int block_x, int block_y, void* buffer) override {
    int column_count = 0;
    int row_count = 0;
    GetActualBlockSize(block_x, block_y, &column_count, &row_count);
    const GSpacing value_bytes = GDALGetDataTypeSizeBytes(eDataType);
    return IRasterIO(GF_Read, block_x * nBlockXSize, block_y * nBlockYSize, column_count, row_count, buffer,
                     column_count, row_count, eDataType, value_bytes, value_bytes * nBlockXSize, nullptr);
  }

  /// Bypasses GDAL's block cache, which would hold a second copy and is not thread-safe.
  CPLErr IRasterIO(GDALRWFlag access, int x, int y, int column_count, int row_count, void* buffer,
                   int buffer_width, int buffer_height, GDALDataType type, GSpacing pixel_bytes,
                   GSpacing line_bytes, GDALRasterIOExtraArg* extra) override {
    if (access != GF_Read) {
      CPLError(CE_Failure, CPLE_NoWriteAccess, "Thalweg's products are read-only");
      return CE_Failure;
    }
    HostProgress progress;
    if (extra != nullptr && extra->pfnProgress != nullptr) {
      progress = [extra](double) { return extra->pfnProgress(0, "", extra->pProgressData) != 0; };
    }
    const auto result = static_cast<ProductDataset*>(poDS)->get_raster(progress);
    if (!result) return CE_Failure;
    const std::scoped_lock lock(result->mutex);
    return result->raster->GetRasterBand(nBand)->RasterIO(GF_Read, x, y, column_count, row_count, buffer,
                                                          buffer_width, buffer_height, type, pixel_bytes,
                                                          line_bytes, extra);
  }

 private:
  double nodata_;
  std::string unit_;
};

ProductDataset::ProductDataset(const Connection& connection, bool with_bands, bool with_layers)
    : with_layers_(with_layers), request_(connection) {
  if (!with_bands) return;
  const auto metadata_source = request_->create_metadata_dataset();
  nRasterXSize = metadata_source->GetRasterXSize();
  nRasterYSize = metadata_source->GetRasterYSize();
  GDALGetGeoTransform(metadata_source.get(), geotransform_.data());
  if (const OGRSpatialReference* crs = metadata_source->GetSpatialRef()) crs_ = *crs;
  GDALDataset::SetMetadata(metadata_source->GetMetadata(), "");
  GDALDataset::SetMetadataItem("INTERLEAVE", "BAND", "IMAGE_STRUCTURE");
  for (int band_number = 1; band_number <= metadata_source->GetRasterCount(); ++band_number) {
    SetBand(band_number, new ProductBand(*metadata_source->GetRasterBand(band_number)));
    GetRasterBand(band_number)->GetMaskBand();  // GDAL creates the mask on first use, without a lock.
  }
}

}  // namespace

std::unique_ptr<GDALDataset> open_product(const Connection& connection, bool with_bands, bool with_layers) {
  return std::make_unique<ProductDataset>(connection, with_bands, with_layers);
}

}  // namespace thalweg::gdal
