#include "io/table/quantity_column.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <tuple>

#include "io/table/column_header.hpp"
#include "io/table/number_column.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// In a table with one row for each observation, a column names what the column "value" measures. Returns the
/// factor that a USGS parameter code there implies.
std::optional<double> check_parameter_column(const Table& table, Quantity quantity, const std::string& path) {
  const auto column =
      find_field(table.fields, {"parameter_code", "parameter_cd", "parm_cd", "parameter", "variable"});
  if (!column || table.rows.empty()) return {};
  const Value& parameter = table.rows.front()[*column];
  // A spreadsheet drops the leading zeros of a code.
  const auto code = parameter.get_number();
  const ColumnHeader header =
      parse_column_header(code ? std::format("{:05.0f}", *code) : parameter.to_string(), quantity);
  if (header.names_other_quantity || header.is_rain_depth) {
    throw Error(describe_cell(table, 0, *column, path) + ", which is another quantity",
                "export the quantity that the option takes");
  }
  return header.unit_factor;
}

}  // namespace

std::optional<double> get_header_unit_factor(const Table& table, const QuantityColumn& column,
                                             Quantity quantity, const std::string& path) {
  const ColumnHeader header = parse_column_header(column.header, quantity);
  const std::string subject =
      std::format("the column \"{:.200}\" of {}", table.fields[column.index].name, path);
  if (header.is_rain_depth) {
    throw Error(
        subject + " holds depths of rain",
        "give the rate from each time on, under a header such as \"rain (mm/h)\" or \"rain (mm/5min)\"");
  }
  if (header.has_unmatched_unit) {
    throw Error("cannot determine the unit of " + subject,
                suggest_units(quantity) + ", in brackets after the name");
  }
  return header.unit_factor;
}

std::optional<std::size_t> find_unit_column(const Table& table, std::size_t column, Quantity quantity) {
  const std::string& name = table.fields[column].name;
  if (const auto own_column =
          find_field(table.fields, {name + "_unit", name + "_units", name + " unit", name + " units"})) {
    return own_column;
  }
  if (quantity == Quantity::time || quantity == Quantity::direction) return {};
  if (const auto shared = find_field(table.fields, {"unit_of_measure", "unit", "units", "uom", "unit_cd"}))
    return shared;
  for (std::size_t other = 0; other < table.fields.size() && !table.rows.empty(); ++other) {
    // Short codes such as "MS" or "KN" are too likely to be flags.
    const std::string text = table.rows.front()[other].to_string();
    if (text.size() > 2 && parse_unit(text, quantity)) return other;
  }
  return {};
}

std::vector<double> read_quantity_column(const Table& table, const QuantityColumn& column, Quantity quantity,
                                         const std::string& path) {
  auto header_factor = get_header_unit_factor(table, column, quantity, path);
  if (!header_factor && quantity != Quantity::time &&
      !parse_column_header(column.header, quantity).names_quantity) {
    header_factor = check_parameter_column(table, quantity, path);
  }
  const auto unit_column = find_unit_column(table, column.index, quantity);
  std::map<std::string, std::optional<double>> factors_by_unit;
  const auto get_factor = [&](std::size_t row) {
    if (!unit_column) return header_factor.value_or(1);
    const std::string unit = table.rows[row][*unit_column].to_string();
    if (unit.empty() && header_factor) return *header_factor;
    const auto [entry, is_new] = factors_by_unit.try_emplace(unit);
    auto& factor = entry->second;
    if (is_new) factor = parse_unit(unit, quantity);
    if (!factor || std::abs(header_factor.value_or(*factor) / *factor - 1) > 1e-9) {
      throw Error(std::format("the unit \"{:.60}\" in data row {} of {} does not apply to the column \"{}\"",
                              unit, row + 1, path, table.fields[column.index].name),
                  suggest_units(quantity));
    }
    return *factor;
  };
  std::vector<double> values = read_number_column(table, column.index, path);
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] *= get_factor(row);
    // Times may be before the start of the run, and levels below the datum.
    const bool is_signed = quantity == Quantity::time || quantity == Quantity::length;
    if (!std::isfinite(values[row]) || (values[row] < 0 && !is_signed)) {
      throw Error(describe_cell(table, row, column.index, path), "give a finite number of 0 or more");
    }
  }
  return values;
}

std::optional<QuantityColumn> find_quantity_column(std::span<const QuantityColumn> columns, Quantity quantity,
                                                   const std::string& path) {
  std::map<std::tuple<bool, bool, bool>, std::vector<QuantityColumn>> columns_by_rank;
  for (const QuantityColumn& column : columns) {
    const ColumnHeader header = parse_column_header(column.header, quantity);
    if (header.names_other_quantity || (!header.names_quantity && !header.unit_factor)) continue;
    columns_by_rank[{!header.is_rain_depth, header.names_quantity, !header.has_unknown_words}].push_back(
        column);
  }
  if (columns_by_rank.empty()) return {};
  const auto& best = columns_by_rank.rbegin()->second;
  if (best.size() == 1) return best.front();
  throw Error(std::format("cannot tell which column of {} to use, \"{}\" or \"{}\"", path, best[0].header,
                          best[1].header),
              "remove or rename one");
}

}  // namespace thalweg
