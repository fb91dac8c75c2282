#include "io/table/table_records.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <regex>
#include <span>
#include <tuple>

#include "io/table/calendar.hpp"
#include "io/table/number_column.hpp"
#include "io/table/table_limit.hpp"
#include "io/table/units.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

bool is_filled_cell(const Value& cell) { return !std::holds_alternative<std::monostate>(cell.data); }

std::string get_cell_text(const Row& record, std::size_t column) {
  return column < record.size() ? record[column].to_string() : "";
}

/// Whether a cell is one of the names that identify the header of a point table or a time series.
bool is_key_column_name(const Value& cell) {
  static const std::regex name(R"((x|lon|longitude|easting|wkt|time|date|datetime)( ?[(\[].*)?)");
  const std::string text = to_lower_case(cell.to_string());
  return text.size() < 40 && std::regex_match(text, name);
}

/// Whether `record` has data, and no words, in the columns where `reference` has data.
bool resembles_data_record(const Row& record, const Row& reference) {
  int balance = 0;
  for (std::size_t column = 0; column < reference.size(); ++column) {
    if (!is_data_cell(reference[column])) continue;
    const std::string text = get_cell_text(record, column);
    const bool is_data = is_data_cell(text);
    // An empty first cell is how pandas heads its index.
    if (!is_data && (column == 0 || !is_missing_text(text))) return false;
    balance += is_data ? 1 : -1;
  }
  return balance > 0;
}

/// Returns the index of the header, which is the most header-like record above the first record of data.
std::optional<std::size_t> find_header_index(std::span<const Row> sample) {
  const std::size_t max_cell_count =
      count_filled_cells(*std::ranges::max_element(sample, {}, count_filled_cells));
  const auto is_wide = [&](const Row& record) { return 2 * count_filled_cells(record) > max_cell_count; };
  const auto has_data = [](const Row& record) { return std::ranges::any_of(record, is_data_cell); };
  const auto reference = std::ranges::find_last_if(
      sample, [&](const Row& record) { return is_wide(record) && has_data(record); });
  const auto first_data = std::ranges::find_if(sample, [&](const Row& record) {
    return !reference.empty() && is_wide(record) && resembles_data_record(record, reference.front());
  });
  const auto header = std::ranges::max_element(sample.begin(), first_data, {}, [&](const Row& record) {
    return std::tuple(is_wide(record) && std::ranges::any_of(record, is_key_column_name),
                      is_wide(record) && !has_data(record), count_filled_cells(record));
  });
  if (header == first_data) return {};
  return header - sample.begin();
}

/// Whether `record` is the row of column formats, such as "5s 20d 14n", of the USGS's RDB format.
bool is_rdb_format_record(const Row& record) {
  return std::ranges::all_of(record, [](const Value& cell) {
    const std::string text = cell.to_string();
    return text.size() > 1 && text.find_first_not_of("0123456789") == text.size() - 1 &&
           std::string_view("sdn").contains(text.back());
  });
}

/// Whether `record` has no data, and has either only dashes or a unit above a number of `next_record`.
bool is_unit_record(const Row& record, const Row& next_record) {
  if (std::ranges::any_of(record, is_data_cell)) return false;
  if (std::ranges::all_of(record,
                          [](const Value& cell) { return !is_filled_cell(cell) || cell.to_string() == "-"; }))
    return true;
  return std::ranges::any_of(std::views::iota(0UZ, record.size()), [&](std::size_t column) {
    return is_number_text(get_cell_text(next_record, column)) && is_unit(record[column].to_string());
  });
}

void append_units(std::vector<std::string>& names, const Row& units) {
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string unit = get_cell_text(units, column);
    if (unit.empty() || unit == "-") continue;
    const bool is_bracketed = unit.starts_with('(') || unit.starts_with('[');
    names[column] += is_bracketed ? " " + unit : " (" + unit + ")";
  }
}

/// Removes the header and what precedes it from `records`, and returns the column names.
std::vector<std::string> extract_column_names(std::vector<Row>& records, const Row& comment, char delimiter) {
  const auto header_index =
      find_header_index(std::span(records).first(std::min(records.size(), sample_record_count)));
  Row header(records.front().size());
  if (header_index) {
    header = records[*header_index];
    records.erase(records.begin(), records.begin() + static_cast<std::ptrdiff_t>(*header_index) + 1);
  } else if (comment.size() == header.size()) {
    header = comment;
  }
  // Concatenated files repeat their header.
  const bool is_rdb = delimiter == '\t' && !records.empty() && is_rdb_format_record(records.front());
  std::erase_if(records, [&](const Row& record) {
    return std::ranges::equal(record, header, {}, &Value::data, &Value::data) ||
           (is_rdb && is_rdb_format_record(record));
  });
  std::vector<std::string> names(header.size());
  std::ranges::transform(header, names.begin(), &Value::to_string);
  if (names.front().size() > 1 && names.front().starts_with('#'))
    names.front() = trim(names.front().substr(1));
  if (records.size() > 1 && is_unit_record(records[0], records[1])) {
    append_units(names, records.front());
    records.erase(records.begin());
  }
  return names;
}

}  // namespace

std::size_t count_filled_cells(const Row& record) { return std::ranges::count_if(record, is_filled_cell); }

bool is_data_cell(const Value& cell) {
  const std::string text = cell.to_string();
  return text.find_first_of("0123456789") != std::string::npos &&
         (is_number_text(text) || is_date(text) || parse_time_of_day(text));
}

Table build_table(std::vector<Row> records, const Row& comment, char delimiter, const std::string& path) {
  if (records.empty()) throw Error(path + " is empty");
  const auto names = extract_column_names(records, comment, delimiter);
  check_table_memory(static_cast<double>(records.size() * names.size()) * table_bytes_per_cell, path);
  Table table{.rows = std::move(records), .delimiter = delimiter};
  for (Row& row : table.rows) {
    if (std::ranges::any_of(row | std::views::drop(names.size()), is_filled_cell)) {
      throw Error(
          std::format("data row {} of {} has more cells than its header", &row - table.rows.data() + 1, path),
          "quote each cell that contains the delimiter");
    }
    row.resize(names.size());
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto has_value = [&](const Row& row) { return is_filled_cell(row[column]); };
    if (names[column].empty() && std::ranges::none_of(table.rows, has_value)) continue;
    if (column != table.fields.size()) {
      for (Row& row : table.rows) row[table.fields.size()] = std::move(row[column]);
    }
    table.fields.push_back(
        {names[column].empty() ? std::format("column_{}", column + 1) : names[column], FieldType::text});
  }
  for (Row& row : table.rows) row.resize(table.fields.size());
  convert_number_columns(table);
  return table;
}

}  // namespace thalweg
