#include "presentation/gauge_records.hpp"

#include <ogrsf_frmts.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "io/vector/features.hpp"
#include "presentation/layer_reader.hpp"

namespace thalweg {
namespace {

/// Thins a time series to its minimum and maximum in each of 200 intervals, so that no peak is lost.
class SeriesDecimator {
 public:
  /// `time_fraction` ranges from 0 to 1.
  void add_point(const ChartPoint& point, double time_fraction) {
    constexpr int interval_count = 200;
    const int index = std::clamp(static_cast<int>(time_fraction * interval_count), 0, interval_count - 1);
    auto& [minimum, maximum] = extremes_.try_emplace(index, point, point).first->second;
    if (point[1] < minimum[1]) minimum = point;
    if (point[1] > maximum[1]) maximum = point;
  }

  [[nodiscard]] GaugeSeries create_series() const {
    GaugeSeries series;
    for (const auto& [minimum, maximum] : extremes_ | std::views::values) {
      series.points.push_back(std::min(minimum, maximum));
      if (minimum != maximum) series.points.push_back(std::max(minimum, maximum));
      if (!(series.minimum[1] <= minimum[1])) series.minimum = minimum;
      if (!(series.maximum[1] >= maximum[1])) series.maximum = maximum;
    }
    return series;
  }

 private:
  std::map<int, std::pair<ChartPoint, ChartPoint>> extremes_;
};

/// Returns the text of the user's field that names `feature`, or an empty string.
std::string get_feature_name(const OGRFeature& feature) {
  std::vector<Field> fields;
  for (int i = 0; i < feature.GetFieldCount(); ++i)
    fields.push_back({feature.GetFieldDefnRef(i)->GetNameRef()});
  const auto label_fields = find_label_fields(fields);
  return label_fields.empty() ? "" : feature.GetFieldAsString(static_cast<int>(label_fields.front()));
}

}  // namespace

GaugeRecords read_gauge_records(const FinishedMap& map, const std::string& product_name,
                                const std::vector<std::string>& field_names, double duration) {
  constexpr std::int64_t max_gauge_count = 50;
  const MappedProduct* product = map.find_product(product_name);
  if (product == nullptr) return {};
  LayerReader reader(*product);
  OGRLayer* layer = reader.find_layer("gauges");
  if (layer == nullptr) return {};
  GaugeRecords records;
  layer->SetAttributeFilter("time_s = 0");
  records.total_count = layer->GetFeatureCount();
  records.gauges.resize(std::clamp<std::int64_t>(records.total_count, 0, max_gauge_count));
  std::vector decimators(records.gauges.size(), std::vector<SeriesDecimator>(field_names.size()));
  layer->SetAttributeFilter(("gauge <= " + std::to_string(records.gauges.size())).c_str());
  for (const auto& feature : *layer) {
    const int index = feature->GetFieldAsInteger("gauge") - 1;
    if (GaugeRecord& gauge = records.gauges.at(index); gauge.number.empty()) {
      const OGRPoint& point = *feature->GetGeometryRef()->toPoint();
      gauge = {std::to_string(index + 1), get_feature_name(*feature), {point.getX(), point.getY()}};
    }
    const double time = feature->GetFieldAsDouble("time_s");
    for (std::size_t i = 0; i < field_names.size(); ++i) {
      const int field_index = feature->GetFieldIndex(field_names[i].c_str());
      if (feature->IsFieldSetAndNotNull(field_index))
        decimators[index][i].add_point({time, feature->GetFieldAsDouble(field_index)}, time / duration);
    }
  }
  for (std::size_t index = 0; index < decimators.size(); ++index) {
    for (const SeriesDecimator& decimator : decimators[index])
      records.gauges[index].series.push_back(decimator.create_series());
  }
  return records;
}

}  // namespace thalweg
