#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace thalweg {

/// A Value stores dates and times as strings, and booleans as integers.
enum class FieldType { integer, real, text, boolean, date, time, date_time };

struct Field {
  std::string name;
  FieldType type = FieldType::real;
};

/// One attribute: null, an integer, a real or a string. NaN is written as null.
struct Value {
  std::variant<std::monostate, std::int64_t, double, std::string> data;

  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): rows are written as initializer lists.
  Value(std::integral auto integer) : data(static_cast<std::int64_t>(integer)) {}
  Value(std::floating_point auto real) : data(static_cast<double>(real)) {}
  Value(std::string text) : data(std::move(text)) {}
  Value(const char* text) : data(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Empty unless the value is an integer or a real.
  [[nodiscard]] std::optional<double> get_number() const;
  /// Empty for null.
  [[nodiscard]] std::string to_string() const;
};

using Row = std::vector<Value>;

/// Returns the index in `fields` of the first of `names` that occurs there, ignoring case and a bracketed
/// suffix.
std::optional<std::size_t> find_field(const std::vector<Field>& fields,
                                      std::initializer_list<std::string_view> names);

struct Table {
  std::vector<Field> fields;
  std::vector<Row> rows;
  /// The delimiter of the text that the table was read from. Other formats count as comma-separated.
  char delimiter = ',';
  /// The decimal mark that the table's unambiguous numbers use, if they use exactly one.
  std::optional<char> decimal_mark;
};

/// Reads delimited text, a spreadsheet, or the attributes of any other of GDAL's vector formats.
Table read_table(const std::string& path);

/// Returns the cause of an error about one cell, such as `data row 2 of a.csv has "abc" for x`.
std::string describe_cell(const Table& table, std::size_t row, std::size_t column, const std::string& path);

}  // namespace thalweg
