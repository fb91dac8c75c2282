#include "io/table/measure_field.hpp"

#include <cmath>
#include <format>
#include <regex>

#include "io/table/number_column.hpp"
#include "io/table/quantity_column.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// std::regex recurses on each character, so longer names and values are not matched.
constexpr std::size_t max_measure_text_length = 80;

std::optional<double> parse_length_symbol(const std::string& text) {
  return parse_unit(text == "\"" ? "in" : text == "'" ? "ft" : text, Quantity::length);
}

}  // namespace

std::optional<MeasureField> find_measure_field(const Table& table, std::string_view pattern, bool is_length,
                                               const std::string& path) {
  static const std::regex bracketed(R"(([^(\[]*)[(\[](.*)[)\]] *)");
  static const std::regex punctuation(R"([ _.'/#-])");
  const std::regex form(std::format("(?:{})(mm|cm|m|ft|feet|in|inch|inches|metres|meters|)", pattern));
  for (std::size_t index = 0; index < table.fields.size(); ++index) {
    const std::string& header = table.fields[index].name;
    if (header.size() > max_measure_text_length) continue;
    std::smatch brackets;
    const bool has_brackets = std::regex_match(header, brackets, bracketed);
    const std::string name =
        std::regex_replace(to_lower_case(has_brackets ? brackets.str(1) : header), punctuation, "");
    std::smatch parts;
    if (!std::regex_match(name, parts, form)) continue;
    const std::string unit = has_brackets ? brackets.str(2) : parts.str(parts.size() - 1);
    if (unit.empty() || !is_length) return MeasureField{index};
    // A datum may follow the unit, as in "m AOD".
    if (const auto metres = parse_length_symbol(unit).or_else(
            [&] { return parse_length_symbol(unit.substr(0, unit.find(' '))); }))
      return MeasureField{index, metres};
    throw Error(std::format("cannot determine the unit of the field \"{}\" of {}", header, path),
                suggest_units(Quantity::length));
  }
  return {};
}

std::optional<Measure> read_measure(const Table& table, std::size_t row, const MeasureField& field,
                                    const std::string& subject) {
  const Value& value = table.rows[row][field.index];
  auto number = value.get_number();
  std::optional<double> unit_metres = field.unit_metres;
  const std::string text = trim(value.to_string());
  if (number ? std::isnan(*number) : is_missing_text(text)) return {};
  // A comma before three digits may separate thousands, so it is not read as a decimal mark.
  static const std::regex form(R"(([-+]?\d*)(?:\.(\d*)|,(\d\d?|\d{4,}))? *([A-Za-z"']*))");
  if (std::smatch parts;
      !number && text.size() <= max_measure_text_length && std::regex_match(text, parts, form)) {
    if (parts.length(4) > 0) unit_metres = parse_length_symbol(parts.str(4));
    if (parts.length(1) + parts.length(2) > 0 && (unit_metres || parts.length(4) == 0))
      number = parse_number(parts.str(1) + "." + parts.str(2) + parts.str(3) + "0");
  }
  if (!number || !std::isfinite(*number)) {
    throw Error(std::format("{} has \"{:.60}\" for {}", subject, text, table.fields[field.index].name),
                "give a number, with a decimal point and no thousands separator");
  }
  if (const auto column =
          unit_metres ? std::nullopt : find_unit_column(table, field.index, Quantity::length)) {
    const std::string unit = trim(table.rows[row][*column].to_string());
    unit_metres = parse_length_symbol(unit);
    if (!unit_metres && !unit.empty())
      throw Error(std::format("{} has the unit \"{:.60}\"", subject, unit), suggest_units(Quantity::length));
  }
  return Measure{*number, unit_metres};
}

}  // namespace thalweg
