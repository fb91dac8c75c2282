#include "presentation/layer_reader.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>

#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"
#include "presentation/cartography.hpp"

namespace thalweg {

OGRLayer* LayerReader::find_layer(const std::string& layer_name) {
  const auto layer = std::ranges::find(mapped_.layers, layer_name, &MappedLayer::name);
  if (layer == mapped_.layers.end()) return nullptr;
  if (layer->path != open_path_) {
    const GdalErrors suppressed_errors;
    open_path_ = layer->path;
    dataset_ = try_open_dataset(open_path_, GDAL_OF_VECTOR);
  }
  if (!dataset_) return nullptr;
  // Most formats of one layer name it after the file.
  const bool is_alone = std::ranges::count(mapped_.layers, layer->path, &MappedLayer::path) == 1;
  OGRLayer* named_layer = dataset_->GetLayerByName(layer_name.c_str());
  return named_layer == nullptr && is_alone ? dataset_->GetLayer(0) : named_layer;
}

const OGRSpatialReference* LayerReader::find_crs(const std::string& layer_name) {
  OGRLayer* layer = find_layer(layer_name);
  return layer != nullptr ? layer->GetSpatialRef() : nullptr;
}

std::vector<float> LayerReader::read_values(const std::string& layer_name, const std::string& field_name) {
  std::vector<float> values;
  OGRLayer* layer = find_layer(layer_name);
  if (layer == nullptr) return values;
  const std::string stored_name =
      get_stored_field_name(*std::ranges::find(mapped_.layers, layer_name, &MappedLayer::name), field_name);
  const int field_index = layer->GetLayerDefn()->GetFieldIndex(stored_name.c_str());
  if (field_index < 0) return values;
  select_fields(*layer, {stored_name}, false);
  for (const auto& feature : *layer) {
    if (feature->IsFieldSetAndNotNull(field_index))
      values.push_back(static_cast<float>(feature->GetFieldAsDouble(field_index)));
  }
  return values;
}

double LayerReader::measure_detail_scale() {
  const double total_area = std::ranges::fold_left(read_values("outlets", "area_m2"), 0.0, std::plus{});
  OGRLayer* reaches = find_layer("reaches");
  const auto reach_count = static_cast<double>(reaches != nullptr ? reaches->GetFeatureCount() : 0);
  return reach_count > 0 ? cartography::get_detail_scale(total_area / reach_count) : 0;
}

std::string get_stored_field_name(const MappedLayer& layer, const std::string& field_name) {
  constexpr std::size_t max_dbf_name_length = 10;
  return to_lower_case(layer.path).ends_with(".shp") ? field_name.substr(0, max_dbf_name_length) : field_name;
}

void select_fields(OGRLayer& layer, const std::vector<std::string>& field_names, bool with_geometry) {
  std::vector<const char*> ignored_names;
  if (!with_geometry) ignored_names.push_back("OGR_GEOMETRY");
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    const char* name = definition.GetFieldDefn(i)->GetNameRef();
    if (!std::ranges::contains(field_names, name)) ignored_names.push_back(name);
  }
  ignored_names.push_back(nullptr);
  layer.SetIgnoredFields(ignored_names.data());
}

}  // namespace thalweg
