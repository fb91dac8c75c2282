#include "features.hpp"

#include <ogrsf_frmts.h>

#include <numeric>

#include "gdal_versions.hpp"

namespace thalweg::gdal {
namespace {

/// The approximate memory of a feature and its fields, excluding the geometry.
constexpr std::size_t bytes_per_feature = 400;

std::shared_ptr<OGRFeatureDefn> share_definition(OGRFeatureDefn* definition) {
  definition->Reference();
  return {definition, [](OGRFeatureDefn* referenced) { referenced->Release(); }};
}

/// Feature ids count from 1, as in the GeoPackage that the command writes.
class ListLayer final : public OGRLayer {
 public:
  ListLayer(std::shared_ptr<const FeatureList> list, std::string error_message)
      : list_(std::move(list)),
        definition_(share_definition(list_->definition->Clone())),
        identity_field_map_(definition_->GetFieldCount()),
        error_message_(std::move(error_message)) {
    SetDescription(definition_->GetName());
    std::iota(identity_field_map_.begin(), identity_field_map_.end(), 0);
    if (const OGRSpatialReference* shared = OGRLayer::GetSpatialRef()) {
      OGRSpatialReference* crs = shared->Clone();
      definition_->GetGeomFieldDefn(0)->SetSpatialRef(crs);
      crs->Release();
    }
  }

  CONST_SINCE_3_12 OGRFeatureDefn* GetLayerDefn() CONST_SINCE_3_12 override { return definition_.get(); }

  int TestCapability(const char* name) CONST_SINCE_3_12 override {
    return EQUAL(name, OLCRandomRead) || EQUAL(name, OLCStringsAsUTF8) || EQUAL(name, OLCZGeometries) ||
           (EQUAL(name, OLCFastFeatureCount) && !is_filtered());
  }

  void ResetReading() override { next_id_ = 1; }

  OGRFeature* GetNextFeature() override {
    if (!error_message_.empty()) CPLError(CE_Failure, CPLE_AppDefined, "%s", error_message_.c_str());
    while (next_id_ <= get_unfiltered_count()) {
      const GIntBig id = next_id_++;
      const auto shared = list_->get_feature(id);
      if (!shared) return nullptr;
      if (m_poFilterGeom != nullptr && FilterGeometry(shared->GetGeometryRef()) == 0) continue;
      auto feature = copy_feature(*shared, id);
      if (m_poAttrQuery == nullptr || m_poAttrQuery->Evaluate(feature.get()) != 0) return feature.release();
    }
    return nullptr;
  }

  OGRFeature* GetFeature(GIntBig id) override {
    const auto shared = id < 1 || id > get_unfiltered_count() ? nullptr : list_->get_feature(id);
    return shared ? copy_feature(*shared, id).release() : nullptr;
  }

  GIntBig GetFeatureCount(int force) override {
    return is_filtered() || !error_message_.empty() ? OGRLayer::GetFeatureCount(force)
                                                    : get_unfiltered_count();
  }

 private:
  std::unique_ptr<OGRFeature> copy_feature(const OGRFeature& shared, GIntBig id) {
    auto feature = std::make_unique<OGRFeature>(definition_.get());
    feature->SetFrom(&shared, identity_field_map_.data());
    feature->SetFID(id);
    if (OGRGeometry* geometry = feature->GetGeometryRef()) geometry->assignSpatialReference(GetSpatialRef());
    return feature;
  }

  [[nodiscard]] GIntBig get_unfiltered_count() const { return list_->feature_count; }
  [[nodiscard]] bool is_filtered() const { return m_poFilterGeom != nullptr || m_poAttrQuery != nullptr; }

  std::shared_ptr<const FeatureList> list_;
  std::shared_ptr<OGRFeatureDefn> definition_;
  std::vector<int> identity_field_map_;
  std::string error_message_;
  GIntBig next_id_ = 1;
};

}  // namespace

std::shared_ptr<Result> extract_features(const std::shared_ptr<GDALDataset>& dataset) {
  auto result = std::make_shared<Result>();
  for (OGRLayer* layer : dataset->GetLayers()) {
    FeatureList& list = result->layers.emplace_back(
        FeatureList{share_definition(layer->GetLayerDefn()), layer->GetFeatureCount()});
    result->bytes += bytes_per_feature * list.feature_count;
    if (EQUAL(dataset->GetDriverName(), "GPKG")) {
      list.get_feature = [dataset, layer, &mutex = result->mutex](GIntBig id) {
        const std::scoped_lock lock(mutex);
        std::shared_ptr<OGRFeature> feature(layer->GetFeature(id));
        // Copies would share the file's CRS between threads.
        if (feature && feature->GetGeometryRef() != nullptr)
          feature->GetGeometryRef()->assignSpatialReference(nullptr);
        return feature;
      };
      continue;
    }
    std::vector<std::shared_ptr<OGRFeature>> features;
    layer->ResetReading();
    while (OGRFeature* feature = layer->GetNextFeature()) {
      features.emplace_back(feature);
      std::ignore = layer->DeleteFeature(feature->GetFID());
      if (const OGRGeometry* geometry = feature->GetGeometryRef()) result->bytes += geometry->WkbSize();
    }
    list.get_feature = [features = std::move(features)](GIntBig id) { return features[id - 1]; };
  }
  return result;
}

std::vector<std::unique_ptr<OGRLayer>> create_layers(const std::shared_ptr<Result>& result) {
  const std::scoped_lock lock(result->mutex);
  std::vector<std::unique_ptr<OGRLayer>> layers;
  for (const FeatureList& list : result->layers) {
    layers.push_back(std::make_unique<ListLayer>(std::shared_ptr<const FeatureList>(result, &list), ""));
  }
  return layers;
}

std::unique_ptr<OGRLayer> create_failed_layer(const std::string& name, const std::string& message) {
  auto empty = std::make_shared<FeatureList>(FeatureList{share_definition(new OGRFeatureDefn(name.c_str()))});
  return std::make_unique<ListLayer>(std::move(empty), message);
}

}  // namespace thalweg::gdal
