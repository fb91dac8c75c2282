#include "io/vector/vector_writer.hpp"

#include <ogrsf_frmts.h>

#include <format>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "io/vector/feature_sink.hpp"
#include "io/vector/layer_writer.hpp"
#include "io/vector/product_layers.hpp"
#include "io/vector/vector_formats.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

bool is_format(const GDALDriver& driver, const char* name) { return EQUAL(driver.GetDescription(), name); }

/// Returns the `options` that appear in the driver's option list `list_name`.
CPLStringList filter_options(GDALDriver& driver, const char* list_name,
                             const std::vector<std::string>& options) {
  if (options.empty()) return {};
  const char* list = driver.GetMetadataItem(list_name);
  const std::string known_options =
      to_lower_case(CPLString(list != nullptr ? list : "").replaceAll('"', '\''));
  CPLStringList filtered;
  for (const auto& option : options) {
    if (known_options.find("name='" + to_lower_case(option.substr(0, option.find('='))) + "'") !=
        std::string::npos) {
      filtered.AddString(option.c_str());
    }
  }
  return filtered;
}

CPLStringList get_layer_options(GDALDriver& driver, const Destination& destination,
                                const OGRSpatialReference* crs) {
  auto options = filter_options(driver, GDAL_DS_LAYER_CREATIONOPTIONLIST, destination.creation_options);
  const auto set_default = [&](const char* format, const char* key, const char* value) {
    if (is_format(driver, format) && options.FetchNameValue(key) == nullptr) options.SetNameValue(key, value);
  };
  set_default("CSV", "GEOMETRY", "AS_WKT");
  set_default("ESRI Shapefile", "ENCODING", "UTF-8");
  // GeoJSON can name a CRS only by its EPSG code, and is otherwise read as degrees.
  if (is_on_globe(crs) && !has_epsg_code(*crs)) set_default("GeoJSON", "RFC7946", "YES");
  return options;
}

/// Detects truncation, which GDAL's FlatGeobuf writer does not report when it adds an index.
bool can_read_last_feature(const std::string& path) {
  const auto dataset = try_open_dataset(path, GDAL_OF_VECTOR);
  OGRLayer* layer = dataset ? dataset->GetLayer(0) : nullptr;
  if (layer == nullptr) return false;
  if (layer->TestCapability(OLCRandomRead) == 0 || layer->GetFeatureCount() == 0) return true;
  return OGRFeatureUniquePtr(layer->GetFeature(layer->GetFeatureCount() - 1)) != nullptr;
}

struct CrsReleaser {
  void operator()(OGRSpatialReference* crs) const { crs->Release(); }
};
using CrsPointer = std::unique_ptr<OGRSpatialReference, CrsReleaser>;

struct LayerDefinition {
  std::string name;
  OGRwkbGeometryType type;
  CrsPointer crs;
  CPLStringList options;
  std::vector<Field> fields;
};

std::unique_ptr<FeatureSink> create_sink(GDALDataset& dataset, const GDALDriver& driver,
                                         const Destination& destination, LayerDefinition& definition) {
  const GdalErrors errors;
  auto& [name, type, crs, options, fields] = definition;
  if (type == wkbNone) options.SetNameValue("GEOMETRY", nullptr);
  const bool is_geopackage_layer = is_format(driver, "GPKG") && type != wkbNone;
  const bool packs_index = GDAL_VERSION_NUM < 3080000 && is_geopackage_layer && options.empty();
  if (packs_index) options.SetNameValue("SPATIAL_INDEX", "NO");
  OGRLayer* layer = dataset.CreateLayer(name.c_str(), crs.get(), type, options.List());
  errors.check(layer != nullptr, destination.describe_write_failure());
  if (is_geopackage_layer) {
    // Each layer is marked, since the file may be shared with the user's layers and with other products.
    for (const auto& [key, value] : destination.metadata) layer->SetMetadataItem(key.c_str(), value.c_str());
    layer->SetMetadataItem(layer_metadata_key, name.c_str());
  }
  return std::make_unique<FeatureSink>(*layer, driver, fields, packs_index,
                                       destination.describe_write_failure());
}

}  // namespace

VectorWriter::VectorWriter(Destination destination, const Georeference& georeference,
                           double metres_per_height_unit)
    : destination_(std::move(destination)),
      georeference_(georeference),
      metres_per_height_unit_(metres_per_height_unit),
      driver_(destination_.path.empty()
                  ? find_driver_by_name(GDAL_VERSION_NUM >= 3110000 ? "MEM" : "Memory")
                  : &select_vector_driver(destination_.path, destination_.display_name, georeference.crs())) {
  for (const auto& option : destination_.creation_options) {
    if (filter_options(*driver_, GDAL_DMD_CREATIONOPTIONLIST, {option}).empty() &&
        filter_options(*driver_, GDAL_DS_LAYER_CREATIONOPTIONLIST, {option}).empty()) {
      throw Error(
          Message::option("co", option) + std::format(" is not an option of {}", driver_->GetDescription()),
          std::format("see ogrinfo --format \"{}\"", driver_->GetDescription()));
    }
  }
}

VectorWriter::~VectorWriter() {
  queue_.cancel();
  const GdalErrors quiet;
  sink_.reset();
  if (dataset_ && in_transaction_) dataset_->RollbackTransaction();
  dataset_.reset();
}

void VectorWriter::open(const std::string& path) {
  path_ = path;
  const GdalErrors errors;
  // A staged file is discarded after a crash, so it needs no journal on disk and no fsync.
  const CPLConfigOptionSetter no_sync("OGR_SQLITE_SYNCHRONOUS", "OFF", true);
  const CPLConfigOptionSetter no_journal("OGR_SQLITE_JOURNAL", "MEMORY", true);
  // SQLite makes a system call for each page, but large pages would inflate a small file.
  const bool is_large = expected_bytes_ >= 1 << 23;
  const CPLConfigOptionSetter page_size("OGR_SQLITE_PRAGMA", is_large ? "page_size=32768" : nullptr, true);
  // Validation is skipped without options, since GeoPackage's option list is slow to build.
  const CPLConfigOptionSetter unchecked("GDAL_VALIDATE_CREATION_OPTIONS",
                                        destination_.creation_options.empty() ? "NO" : "YES", true);
  auto options = filter_options(*driver_, GDAL_DMD_CREATIONOPTIONLIST, destination_.creation_options);
  dataset_ = GDALDatasetUniquePtr(driver_->Create(path.c_str(), 0, 0, 0, GDT_Unknown, options.List()));
  errors.check(dataset_ != nullptr, destination_.describe_write_failure());
  if (path.empty() || is_format(*driver_, "GPKG")) {
    for (const auto& [key, value] : destination_.metadata)
      dataset_->SetMetadataItem(key.c_str(), value.c_str());
  }
  in_transaction_ =
      dataset_->TestCapability(ODsCTransactions) != 0 && dataset_->StartTransaction() == OGRERR_NONE;
}

void VectorWriter::finish_layer(const SerialQueue::Heartbeat& heartbeat) {
  if (!layer_) return;
  std::exchange(layer_, nullptr)->flush();
  queue_.push([this] { std::exchange(sink_, nullptr)->finish(*dataset_); }, 0, heartbeat);
}

void VectorWriter::close(const SerialQueue::Heartbeat& heartbeat) {
  finish_layer(heartbeat);
  queue_.wait(heartbeat);
  const GdalErrors errors;
  const bool committed =
      !std::exchange(in_transaction_, false) || dataset_->CommitTransaction() == OGRERR_NONE;
  dataset_.reset();
  errors.check(committed, destination_.describe_write_failure());
  if (is_format(*driver_, "FlatGeobuf") && !can_read_last_feature(path_)) {
    throw Error(destination_.describe_write_failure() + " (the file was truncated)",
                "check the disk's free space");
  }
}

Layer VectorWriter::create_layer(const std::string& name, Geometry geometry, const std::vector<Field>& fields,
                                 const std::vector<Field>& inherited,
                                 const SerialQueue::Heartbeat& heartbeat) {
  finish_layer(heartbeat);
  if (!dataset_) {
    open(destination_.path);
  } else if (!destination_.path.empty() && !holds_several_layers(destination_.path)) {
    close(heartbeat);
    open(get_side_file_path(destination_.path, name));
  }
  const GdalErrors errors;
  constexpr std::array types{wkbNone,       wkbPoint,         wkbPoint25D,
                             wkbLineString, wkbLineString25D, wkbMultiPolygon};
  const OGRwkbGeometryType type = types.at(static_cast<std::size_t>(geometry));
  const OGRSpatialReference* crs = type == wkbNone ? nullptr : georeference_.crs();
  // A CRS must not be shared between threads.
  CrsPointer layer_crs(crs != nullptr ? crs->Clone() : nullptr);
  if (!layer_crs && type != wkbNone && is_format(*driver_, "GPKG")) {
    // GDAL reads a GeoPackage layer without a CRS as longitude and latitude.
    layer_crs.reset(new OGRSpatialReference);
    layer_crs->SetLocalCS("Undefined Cartesian SRS");
  }
  std::vector<Field> all_fields = fields;
  all_fields.append_range(inherited);
  const auto consume_batch = [this, heartbeat](FeatureBatch batch) {
    heartbeat();
    const std::size_t bytes = batch.get_bytes();
    queue_.push([this, features = std::move(batch)] { sink_->write_features(features); }, bytes, heartbeat);
  };
  layer_ = std::make_unique<Layer::Writer>(georeference_, metres_per_height_unit_, wkbHasZ(type),
                                           all_fields.size(), consume_batch);
  queue_.push(
      [this, definition = LayerDefinition{name, type, std::move(layer_crs),
                                          get_layer_options(*driver_, destination_, crs),
                                          std::move(all_fields)}]() mutable {
        sink_ = create_sink(*dataset_, *driver_, destination_, definition);
      },
      0, heartbeat);
  return Layer(*layer_);
}

std::shared_ptr<GDALDataset> VectorWriter::finish(const SerialQueue::Heartbeat& heartbeat) {
  if (!dataset_) throw std::logic_error("no layer for " + destination_.display_name);
  auto in_memory = destination_.path.empty() ? dataset_ : nullptr;
  close(heartbeat);
  return in_memory;
}

}  // namespace thalweg
