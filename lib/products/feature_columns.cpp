#include "products/feature_columns.hpp"

#include <format>

#include "io/table/column_header.hpp"
#include "io/vector/features.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {

std::string get_feature_label(const Table& table, std::size_t row) {
  const auto label_fields = find_label_fields(table.fields);
  return label_fields.empty() ? "" : table.rows[row][label_fields.front()].to_string();
}

NamedRow name_feature(const Table& table, std::size_t row, const std::string& noun, const std::string& path) {
  const std::string label = get_feature_label(table, row);
  return {std::format("{} {}{} of {}", noun, row + 1, label.empty() ? "" : " (\"" + label + "\")",
                      get_display_name(path)),
          table.rows[row]};
}

double convert_to_metres(const Measure& length, const Dem& dem, const std::string& subject,
                         const std::string& field_name) {
  if (!length.unit_metres && dem.height_unit().metres != 1) {
    throw Error(std::format("{} has no unit for {}, and the DEM's heights are in {}", subject, field_name,
                            dem.height_unit().name),
                std::format("name the field {0}_m or {0}_ft", field_name));
  }
  return length.number * length.unit_metres.value_or(1);
}

std::vector<QuantityColumn> select_feature_columns(const Option& option, const TimeTable& table,
                                                   Quantity quantity, const std::vector<Field>& fields,
                                                   const std::vector<NamedRow>& features) {
  const auto label_fields = find_label_fields(fields);
  const std::string station = table.get_station();
  const auto find_own_column = [&](const NamedRow& feature) -> std::optional<QuantityColumn> {
    for (const std::size_t field : label_fields) {
      const std::string label = feature.attributes[field].to_string();
      if (auto column = table.find_labelled_column(label, quantity)) return column;
      if (!label.empty() && (to_lower_case(label) == to_lower_case(station) || "USGS-" + label == station)) {
        return table.select_column(quantity);
      }
    }
    return {};
  };
  std::vector<QuantityColumn> columns;
  const NamedRow* unmatched = nullptr;
  for (const NamedRow& feature : features) {
    if (const auto column = find_own_column(feature)) {
      columns.push_back(*column);
    } else if (unmatched == nullptr) {
      unmatched = &feature;
    }
  }
  if (unmatched == nullptr) return columns;
  const Message cause = Message::option(option.name) + " has no column named after " + unmatched->name;
  const char* remedy = quantity == Quantity::discharge
                           ? "add one, or give one column \"discharge (m3/s)\" for all the points"
                           : "add one, or give one column \"level (m)\" for all the features";
  if (!columns.empty()) throw Error(cause, remedy);
  const QuantityColumn shared = table.select_column(quantity);
  const ColumnHeader header = parse_column_header(shared.header, quantity);
  // Other words in the header may name another feature. read_values() reports those that may be a unit.
  if (!label_fields.empty() && header.has_unknown_words && !header.has_unmatched_unit)
    throw Error(cause, remedy);
  columns.assign(features.size(), shared);
  return columns;
}

}  // namespace thalweg
