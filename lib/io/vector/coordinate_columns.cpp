#include "io/vector/coordinate_columns.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <regex>

#include "io/table/number_column.hpp"
#include "io/table/units.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// std::regex recurses on each character, so longer suffixes are not parsed.
constexpr std::size_t max_coordinate_suffix_length = 80;

struct CoordinateAxis {
  std::vector<std::string_view> names;  ///< In order of preference.
  bool is_angle;
  std::string_view positive_direction;
  std::string_view negative_direction;
};

/// Returns the lower-case words of `suffix`, without brackets and without names such as "UTM zone 33N".
std::string remove_crs_names(const std::string& suffix) {
  static const std::regex punctuation(R"([()\[\],;:_ ]+)");
  static const std::regex crs_name(
      R"(\b(((utm|mga|mtm|gk) ?(zone)?|zone) ?(\d\d?[a-z]?)?|(epsg|srid) ?\d+|)"
      R"((wgs|nad|etrs|itrf|gda|osgb|nzgd|nztm|lv|ch|rgf|sirgas|ed|jgd|sweref|lambert)[- ]?(\d{4}|\d\d)?|)"
      R"(bng|itm|rd|state ?plane|local|grid|map|projected|coord(inate)?s?|in(?= \w))\b)");
  const std::string words = std::regex_replace(to_lower_case(suffix), punctuation, " ");
  return trim(std::regex_replace(words, crs_name, ""));
}

/// Parses what follows the name in a header, such as " (km)" or " (°W, NAD83)". Returns nothing on failure.
std::optional<CoordinateColumn> parse_coordinate_suffix(const std::string& suffix,
                                                        const CoordinateAxis& axis) {
  if (suffix.size() > max_coordinate_suffix_length) return {};
  const std::string unit = remove_crs_names(suffix);
  if (unit.empty()) return CoordinateColumn{.is_angle = axis.is_angle};
  if (const auto metres = parse_unit(unit, Quantity::length); metres && !axis.is_angle) {
    return CoordinateColumn{.unit_factor = metres};
  }
  static const std::regex angle(
      R"((?:dec(?:imal|\.)? ?)?(?:(deg(?:rees?|\.)?|dd|°|º)|(rad(?:ians?)?))? *([a-z]*))");
  std::smatch parts;
  if (!std::regex_match(unit, parts, angle)) return {};
  const bool has_unit = parts[1].matched || parts[2].matched;
  const std::string direction = parts[3];
  const auto is_direction = [&](std::string_view name) {
    return direction == name || direction == name.substr(0, 1);
  };
  const bool is_negative = is_direction(axis.negative_direction);
  if (!direction.empty() && !is_negative && !is_direction(axis.positive_direction)) return {};
  if (!has_unit && !axis.is_angle) return is_negative ? std::nullopt : std::optional(CoordinateColumn{});
  return CoordinateColumn{.unit_factor = parts[2].matched ? 180 / std::numbers::pi : 1,
                          .is_angle = true,
                          .is_negative = is_negative};
}

/// Returns the column that has one of the axis's names, with nothing or a bracket after it, or else with a
/// unit after it, as in "easting_km".
std::optional<std::size_t> find_axis_field(const std::vector<Field>& fields, const CoordinateAxis& axis) {
  for (const std::string_view name : axis.names) {
    if (const auto index = find_field(fields, {name})) return index;
  }
  for (const std::string_view name : axis.names) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const std::string header = to_lower_case(fields[index].name);
      if (header.starts_with(name) && header.find_first_of(" _,", name.size()) == name.size() &&
          parse_coordinate_suffix(header.substr(name.size()), axis)) {
        return index;
      }
    }
  }
  return {};
}

CoordinateColumn parse_coordinate_header(const std::vector<Field>& fields, std::size_t index,
                                         const CoordinateAxis& axis, const std::string& path) {
  const std::string& header = fields[index].name;
  const std::string lower_header = to_lower_case(trim(header));
  const auto is_same_name = [&](const Field& field) {
    return to_lower_case(trim(field.name)) == lower_header;
  };
  if (std::ranges::count_if(fields, is_same_name) > 1) {
    throw Error(std::format("{} has two columns named {}", path, header), "rename one");
  }
  std::size_t name_length = 0;
  for (const std::string_view name : axis.names) {
    if (lower_header.starts_with(name)) name_length = std::max(name_length, name.size());
  }
  auto column = parse_coordinate_suffix(lower_header.substr(name_length), axis);
  if (!column) {
    throw Error(std::format("cannot determine the unit of the column \"{:.200}\" of {}", header, path),
                axis.is_angle ? "give decimal degrees, under the headers lon and lat"
                              : "state one unit in the brackets, such as m, km or ft, or remove them");
  }
  column->index = index;
  return *column;
}

}  // namespace

CoordinateColumns find_coordinate_columns(const Table& table, const std::string& path) {
  static const std::vector<std::pair<CoordinateAxis, CoordinateAxis>> axis_pairs{
      {{{"x", "easting", "east", "point_x", "xcoord", "x_coord"}, false, "east", "west"},
       {{"y", "northing", "north", "point_y", "ycoord", "y_coord"}, false, "north", "south"}},
      {{{"lon", "longitude", "long", "lng", "dec_long_va", "longitudemeasure", "decimallongitude"},
        true,
        "east",
        "west"},
       {{"lat", "latitude", "dec_lat_va", "latitudemeasure", "decimallatitude"}, true, "north", "south"}}};
  for (const auto& [x_axis, y_axis] : axis_pairs) {
    const auto x_index = find_axis_field(table.fields, x_axis);
    const auto y_index = find_axis_field(table.fields, y_axis);
    if (!x_index || !y_index) continue;
    const CoordinateColumns columns{parse_coordinate_header(table.fields, *x_index, x_axis, path),
                                    parse_coordinate_header(table.fields, *y_index, y_axis, path)};
    if (columns.x.is_angle == columns.y.is_angle) return columns;
    throw Error(std::format("only one of the columns \"{}\" and \"{}\" of {} is an angle",
                            table.fields[*x_index].name, table.fields[*y_index].name, path),
                "state the same unit for both");
  }
  std::vector<std::string> names(table.fields.size());
  std::ranges::transform(table.fields, names.begin(), &Field::name);
  throw Error(std::format("{} needs a header with x and y, or lon and lat, and has {:.200}", path,
                          join(names, ", ")));
}

std::vector<double> read_coordinate_column(const Table& table, const CoordinateColumn& column,
                                           const OGRSpatialReference* crs, const std::string& path) {
  std::vector<double> values = read_number_column(table, column.index, path);
  if (!column.unit_factor) return values;
  const bool is_geographic = crs != nullptr && crs->IsGeographic() != 0;
  if (is_geographic && !column.is_angle) {
    throw Error(std::format("the column \"{}\" of {} holds lengths, but its CRS is geographic",
                            table.fields[column.index].name, path),
                "give the table's projected CRS in a .prj file beside it");
  }
  double factor = *column.unit_factor;
  if (crs != nullptr)
    factor /= is_geographic ? crs->GetAngularUnits() * 180 / std::numbers::pi : crs->GetLinearUnits();
  // The tolerance lets "ft" stand for the US survey foot of a CRS, which is 2 parts per million longer.
  if (std::abs(factor - 1) < 1e-5) factor = 1;
  for (double& value : values) value = factor * (column.is_negative ? -std::abs(value) : value);
  return values;
}

}  // namespace thalweg
