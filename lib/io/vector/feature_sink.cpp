#include "io/vector/feature_sink.hpp"

#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// Reads the geometries of a batch in order.
class GeometryReader {
 public:
  explicit GeometryReader(const FeatureBatch& batch) : batch_(batch), count_(batch.counts.begin()) {}

  /// Returns null for a row.
  std::unique_ptr<OGRGeometry> read_geometry(FeatureBatch::Kind kind) {
    using enum FeatureBatch::Kind;
    if (kind == row) return nullptr;
    if (kind == point) return read_point();
    if (kind == line) return read_curve<OGRLineString>();
    auto multipolygon = std::make_unique<OGRMultiPolygon>();
    for (auto polygon_count = *count_++; polygon_count > 0; --polygon_count) {
      auto polygon = std::make_unique<OGRPolygon>();
      for (auto ring_count = *count_++; ring_count > 0; --ring_count)
        polygon->addRingDirectly(read_curve<OGRLinearRing>().release());
      multipolygon->addGeometryDirectly(polygon.release());
    }
    return multipolygon;
  }

 private:
  std::unique_ptr<OGRPoint> read_point() {
    const std::size_t index = point_index_++;
    const OGRRawPoint& point = batch_.points[index];
    return batch_.heights.empty() ? std::make_unique<OGRPoint>(point.x, point.y)
                                  : std::make_unique<OGRPoint>(point.x, point.y, batch_.heights[index]);
  }

  template <class Curve>
  std::unique_ptr<Curve> read_curve() {
    const std::size_t count = *count_++;
    const std::size_t first = std::exchange(point_index_, point_index_ + count);
    auto curve = std::make_unique<Curve>();
    curve->setPoints(static_cast<int>(count), batch_.points.data() + first,
                     batch_.heights.empty() ? nullptr : batch_.heights.data() + first);
    return curve;
  }

  const FeatureBatch& batch_;
  std::vector<std::size_t>::const_iterator count_;
  std::size_t point_index_ = 0;
};

}  // namespace

FeatureSink::FeatureSink(OGRLayer& layer, const GDALDriver& driver, const std::vector<Field>& fields,
                         bool packs_index, std::string error_cause)
    : layer_(layer),
      error_cause_(std::move(error_cause)),
      is_csv_(EQUAL(driver.GetDescription(), "CSV")),
      is_ods_(EQUAL(driver.GetDescription(), "ODS")) {
  if (packs_index) index_.emplace(layer_.GetName());
  const GdalErrors errors;
  std::set<std::string> used_names{"", "fid", "geom", "geometry", "wkt", "ogc_fid"};
  for (const auto& [name, type] : fields) {
    std::string unique_name = name;
    for (int attempt = 1; !used_names.insert(to_lower_case(unique_name)).second; ++attempt) {
      unique_name = "input_" + name + (attempt > 1 ? "_" + std::to_string(attempt) : "");
    }
    constexpr std::array types{OFTInteger64, OFTReal, OFTString, OFTInteger, OFTDate, OFTTime, OFTDateTime};
    OGRFieldDefn field(escape_formula(unique_name).c_str(), types.at(static_cast<std::size_t>(type)));
    if (type == FieldType::boolean) field.SetSubType(OFSTBoolean);
    errors.check(layer_.CreateField(&field) == OGRERR_NONE, error_cause_);
    const int index = layer_.GetLayerDefn()->GetFieldIndex(field.GetNameRef());
    field_indices_.push_back(index >= 0 ? index : layer_.GetLayerDefn()->GetFieldCount() - 1);
  }
  feature_ = std::make_unique<OGRFeature>(layer_.GetLayerDefn());
}

void FeatureSink::write_features(const FeatureBatch& batch) {
  GeometryReader geometries(batch);
  auto value = batch.values.begin();
  for (const FeatureBatch::Kind kind : batch.kinds) {
    const GdalErrors errors;
    for (const int index : field_indices_) set_field(index, *value++);
    auto geometry = geometries.read_geometry(kind);
    OGREnvelope bounds;
    if (index_ && geometry && geometry->IsEmpty() == 0) geometry->getEnvelope(&bounds);
    if (geometry) feature_->SetGeometryDirectly(geometry.release());
    feature_->SetFID(OGRNullFID);
    errors.check(layer_.CreateFeature(feature_.get()) == OGRERR_NONE, error_cause_);
    if (bounds.IsInit() != 0) index_->add(feature_->GetFID(), bounds);
  }
}

void FeatureSink::finish(GDALDataset& dataset) {
  const GdalErrors errors;
  if (index_) index_->write(dataset);
  errors.check(true, error_cause_);
}

std::string FeatureSink::escape_formula(const std::string& text) const {
  const auto start = text.find_first_not_of(" \n");
  const bool is_formula = (is_csv_ && start != std::string::npos && text.find_first_of("=+-@\t\r") == start &&
                           !parse_number(text)) ||
                          (is_ods_ && text.starts_with("of:="));
  return is_formula ? "'" + text : text;
}

void FeatureSink::set_field(int index, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value.data)) {
    feature_->SetField(index, static_cast<GIntBig>(*integer));
  } else if (const auto* real = std::get_if<double>(&value.data); real != nullptr && std::isfinite(*real)) {
    feature_->SetField(index, *real);
  } else if (const auto* text = std::get_if<std::string>(&value.data)) {
    feature_->SetField(index, escape_formula(*text).c_str());
  } else {
    feature_->SetFieldNull(index);
  }
}

}  // namespace thalweg
