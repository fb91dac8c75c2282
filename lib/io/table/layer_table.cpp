#include "io/table/layer_table.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "io/common/gdal_support.hpp"
#include "io/table/table_limit.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

FieldType get_ogr_field_type(const OGRFieldDefn& field) {
  switch (field.GetType()) {
    case OFTInteger:
    case OFTInteger64:
      return field.GetSubType() == OFSTBoolean ? FieldType::boolean : FieldType::integer;
    case OFTReal:
      return FieldType::real;
    case OFTDate:
      return FieldType::date;
    case OFTTime:
      return FieldType::time;
    case OFTDateTime:
      return FieldType::date_time;
    default:
      return FieldType::text;
  }
}

Value get_ogr_field_value(const OGRFeature& feature, int index, FieldType type) {
  if (!feature.IsFieldSetAndNotNull(index)) return {};
  if (type == FieldType::integer || type == FieldType::boolean) return feature.GetFieldAsInteger64(index);
  if (type == FieldType::real) return feature.GetFieldAsDouble(index);
  return feature.GetFieldAsString(index);
}

bool can_hold_dimension(OGRLayer& layer, int dimension) {
  const OGRwkbGeometryType type = wkbFlatten(layer.GetGeomType());
  if (dimension < 0 || type == wkbUnknown || type == wkbGeometryCollection) return true;
  constexpr std::array collections{wkbMultiPoint, wkbMultiCurve, wkbMultiSurface};
  return OGR_GT_IsSubClassOf(type, collections.at(dimension)) != 0 ||
         OGR_GT_IsSubClassOf(OGR_GT_GetCollection(type), collections.at(dimension)) != 0;
}

}  // namespace

LayerName split_layer_name(const std::string& name) {
  constexpr std::string_view selector = "|layername=";
  const auto index = name.rfind(selector);
  return {name.substr(0, index), index == std::string::npos ? "" : name.substr(index + selector.size())};
}

void check_text_layer_size(const std::string& path) {
  constexpr std::array<std::string_view, 7> extensions{"geojson", "json", "geojsonl", "geojsons",
                                                       "gml",     "kml",  "gpx"};
  VSIStatBufL status;
  if (std::ranges::contains(extensions, to_lower_case(CPLGetExtension(path.c_str()))) &&
      VSIStatL(path.c_str(), &status) == 0) {
    check_table_text_size(status.st_size, path);
  }
}

OGRLayer& select_layer(GDALDataset& dataset, const std::string& path, const std::string& layer_name,
                       int dimension) {
  std::vector<OGRLayer*> candidates;
  std::vector<std::string> names;
  for (OGRLayer* layer : dataset.GetLayers()) {
    names.emplace_back(layer->GetName());
    if (layer_name.empty() ? dataset.GetLayerCount() == 1 ||
                                 (can_hold_dimension(*layer, dimension) && layer->GetFeatureCount() != 0)
                           : names.back() == layer_name) {
      candidates.push_back(layer);
    }
  }
  if (names.empty()) throw Error(path + " holds no features");
  if (candidates.size() == 1) return *candidates.front();
  throw Error(std::format("{} has the layers {}", path, join(names, ", ")),
              std::format("choose one as in \"{}|layername={}\"", path,
                          candidates.empty() ? names.front() : candidates.front()->GetName()));
}

Table read_layer_table(OGRLayer& layer, const std::string& path, const LayerReadOptions& options) {
  const GdalErrors errors;
  Table table;
  auto& fields = table.fields;
  for (int i = 0; options.reads_attributes && i < layer.GetLayerDefn()->GetFieldCount(); ++i) {
    const OGRFieldDefn& field = *layer.GetLayerDefn()->GetFieldDefn(i);
    fields.push_back({field.GetNameRef(), get_ogr_field_type(field)});
  }
  const double row_bytes = table_bytes_per_row + static_cast<double>(fields.size()) * table_bytes_per_cell;
  if (!options.may_skip_features && layer.TestCapability(OLCFastFeatureCount) != 0) {
    check_table_memory(static_cast<double>(layer.GetFeatureCount()) * row_bytes, path);
  }
  double estimated_bytes = 0;
  for (const auto& feature : layer) {
    const auto retained_bytes = options.visit_feature ? options.visit_feature(*feature) : 0;
    if (!retained_bytes) continue;
    estimated_bytes += row_bytes + static_cast<double>(*retained_bytes);
    if (options.reads_attributes) table.rows.emplace_back().reserve(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Value& value =
          table.rows.back().emplace_back(get_ogr_field_value(*feature, static_cast<int>(i), fields[i].type));
      if (const auto* text = std::get_if<std::string>(&value.data))
        estimated_bytes += static_cast<double>(text->size());
    }
    check_table_memory(estimated_bytes, path);
  }
  errors.check(true, "cannot read " + path, "check that it is complete and undamaged");
  return table;
}

}  // namespace thalweg
