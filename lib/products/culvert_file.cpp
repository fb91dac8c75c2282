#include "products/culvert_file.hpp"

#include <cmath>
#include <format>
#include <numbers>
#include <regex>

#include "io/vector/features.hpp"
#include "platform/strings.hpp"
#include "products/breaches.hpp"
#include "products/feature_columns.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

enum class BarrelShape { unknown, circular, box, oval };

/// Reads the rows of a table of culverts. The patterns include the names that a shapefile cuts to ten
/// characters.
class CulvertTable {
 public:
  CulvertTable(const Table& table, const Dem& dem, std::string path)
      : table_(table), dem_(dem), path_(std::move(path)) {}

  [[nodiscard]] CulvertRecord read_record(std::size_t row) const {
    CulvertRecord record{.name = name_feature(table_, row, "culvert", path_).name,
                         .label = get_feature_label(table_, row)};
    CulvertBarrels& barrels = record.barrels;
    read_section(row, record.name, barrels);
    // Tables without nulls hold 0 for a missing value.
    const double count = read_coefficient(row, count_, record.name, 100).value_or(0);
    if (count != std::floor(count))
      throw Error(std::format("{} has {} barrels", record.name, count), "give a whole number");
    barrels.count = std::max(static_cast<int>(count), 1);
    if (const auto roughness = read_coefficient(row, manning_, record.name, 0.5); roughness > 0)
      barrels.manning = static_cast<float>(*roughness);
    barrels.entrance_loss = static_cast<float>(
        read_coefficient(row, entrance_loss_, record.name, 10).value_or(barrels.entrance_loss));
    record.upstream_invert = read_invert(row, upstream_invert_, record.name);
    record.downstream_invert = read_invert(row, downstream_invert_, record.name);
    return record;
  }

 private:
  using OptionalField = std::optional<MeasureField>;

  [[nodiscard]] OptionalField find_length_field(std::string_view pattern) const {
    return find_measure_field(table_, pattern, true, path_);
  }
  [[nodiscard]] OptionalField find_number_field(std::string_view pattern) const {
    return find_measure_field(table_, pattern, false, path_);
  }
  [[nodiscard]] OptionalField find_invert_field(std::string_view end) const {
    return find_length_field(
        std::format("(?:{0}){1}|{1}(?:{0})", end, "(?:inv(?:e|er|ert)?(?:level|elev|elevation)?|il)"));
  }

  [[nodiscard]] BarrelShape read_shape(std::size_t row) const {
    static const std::vector<std::pair<std::regex, BarrelShape>> shapes{
        {std::regex("arch|ellip|oval"), BarrelShape::oval},
        {std::regex("^r$|box|rect|square|bridge"), BarrelShape::box},
        {std::regex("^c$|circ|round|pipe"), BarrelShape::circular}};
    for (const char* name : {"shape", "section", "type"}) {
      const auto field = find_field(table_.fields, {name});
      const std::string text =
          field ? to_lower_case(trim(table_.rows[row][*field].to_string())).substr(0, 80) : "";
      for (const auto& [pattern, shape] : shapes) {
        if (std::regex_search(text, pattern)) return shape;
      }
    }
    return BarrelShape::unknown;
  }

  /// Returns 0 for a missing size. One above `max_unitless_size` is more likely in millimetres or inches.
  [[nodiscard]] float read_size(std::size_t row, const OptionalField& field, const std::string& name,
                                double max_unitless_size) const {
    const auto size = field ? read_measure(table_, row, *field, name) : std::nullopt;
    if (!size || size->number == 0) return 0;
    const std::string& field_name = table_.fields[field->index].name;
    const double metres = convert_to_metres(*size, dem_, name, field_name);
    if (metres >= 0.02 && metres <= max_unitless_size * (size->unit_metres ? 5 : 1))
      return static_cast<float>(metres);
    throw Error(
        std::format("{} has {} m for {}", name, format_number(metres), field_name),
        size->unit_metres || metres < 0
            ? "check the value and its unit"
            : std::format("state the unit in the field's name, as in {0}_mm, {0}_in or {0}_m", field_name));
  }

  void read_section(std::size_t row, const std::string& name, CulvertBarrels& barrels) const {
    const BarrelShape shape = read_shape(row);
    float diameter = read_size(row, diameter_, name, 10);
    const float width = read_size(row, width_, name, shape == BarrelShape::circular ? 10 : 100);
    const float height = read_size(row, height_, name, 10);
    if (shape == BarrelShape::circular && diameter == 0) diameter = width > 0 ? width : height;
    const bool has_box_size = width > 0 && height > 0;
    if (shape == BarrelShape::unknown && diameter > 0 && has_box_size &&
        (width != diameter || height != diameter))
      throw Error(name + " has both a diameter and a width and height",
                  "clear one, or give it a field \"shape\" that is circular or box");
    if (diameter > 0 && (shape == BarrelShape::unknown || shape == BarrelShape::circular)) {
      barrels = {.width = diameter, .height = diameter, .is_circular = 1};
    } else if (has_box_size) {
      // An arch or an ellipse becomes the box of its height and area.
      barrels = {.width = shape == BarrelShape::oval ? width * std::numbers::pi_v<float> / 4 : width,
                 .height = height};
    } else {
      throw Error(name + " has no size",
                  "give it a field \"diameter\", or \"width\" and \"height\", or pass it with " +
                      Message::option("burn") + ", which takes the size from the terrain");
    }
  }

  [[nodiscard]] std::optional<double> read_coefficient(std::size_t row, const OptionalField& field,
                                                       const std::string& name, double max_value) const {
    const auto value = field ? read_measure(table_, row, *field, name) : std::nullopt;
    if (!value) return {};
    if (value->number >= 0 && value->number <= max_value) return value->number;
    throw Error(
        std::format("{} has {} for {}", name, format_number(value->number), table_.fields[field->index].name),
        std::format("give a number from 0 to {}", max_value));
  }

  [[nodiscard]] std::optional<double> read_invert(std::size_t row, const OptionalField& field,
                                                  const std::string& name) const {
    constexpr double max_missing_marker = -999;
    const auto invert = field ? read_measure(table_, row, *field, name) : std::nullopt;
    if (!invert || invert->number <= max_missing_marker) return {};
    return convert_to_metres(*invert, dem_, name, table_.fields[field->index].name);
  }

  const Table& table_;
  const Dem& dem_;
  std::string path_;
  OptionalField diameter_ = find_length_field("(?:pipe|culvert)?(?:diameter|diam|dia)|d|dn");
  OptionalField width_ = find_length_field("(?:box|culvert)?(?:width|span)|w|widthord(?:ia)?");
  OptionalField height_ = find_length_field("(?:box|culvert)?(?:height|rise)|h|heightor(?:wf)?");
  OptionalField count_ =
      find_number_field("(?:n|no|num|number)?(?:of)?barrel?s?|barrelcou(?:nt)?|numberof|count");
  OptionalField manning_ = find_number_field("n|mannings?n?|nvalue|roughness|nnfcd");
  OptionalField entrance_loss_ = find_number_field(
      "ke|(?:entrance|entry|inlet)(?:l|lo|los|loss)(?:coeff?|coefficient)?|entrycor(?:wsa)?");
  OptionalField upstream_invert_ = find_invert_field("us|up|upstream|inlet|in|start").or_else([this] {
    return find_length_field("invert");
  });
  OptionalField downstream_invert_ = find_invert_field("ds|dn|down|downstream|outlet|out|end");
};

}  // namespace

std::vector<CulvertRecord> read_culvert_file(const StageContext& stage) {
  if (!stage.has_option(culverts_option)) return {};
  const std::string path = stage.get_string(culverts_option);
  const LineFeatures features = read_lines_with_attributes(path, stage.dem().georeference());
  const CulvertTable table(features.attributes, stage.dem(), path);
  std::vector<CulvertRecord> records;
  for (std::size_t i = 0; i < features.lines.size(); ++i) {
    CulvertRecord& record = records.emplace_back(table.read_record(features.row_indices[i]));
    for (const GridPoint& point : features.lines[i]) record.line.push_back({point.x, point.y});
  }
  return records;
}

}  // namespace thalweg
