#include "io/table/number_column.hpp"

#include <cpl_string.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>
#include <set>

#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr std::size_t max_number_length = 40;
/// A double holds every integer of this many digits.
constexpr std::size_t max_integer_digit_count = 15;
constexpr const char* decimal_digits = "0123456789";

std::optional<double> parse_localized_number(std::string text, char decimal_mark) {
  if (text.size() > max_number_length) return {};
  if (std::ranges::any_of(text, [](unsigned char character) { return character > 127; })) {
    for (const auto& [from, to] :
         {std::pair{"−", "-"}, {"\xC2\xA0", " "}, {"\xE2\x80\xAF", " "}, {"’", "'"}}) {
      text = CPLString(text).replaceAll(from, to);
    }
  }
  const auto is_separator = [&](char character) {
    return character == (decimal_mark == '.' ? ',' : '.') || character == ' ' || character == '\'';
  };
  if (std::ranges::any_of(text, is_separator)) {
    static const std::regex grouped(R"([-+]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*(?!\1)([.,]\d*)?)");
    std::smatch match;
    if (!std::regex_match(text, match, grouped) || match.str(1).front() == decimal_mark) return {};
    std::erase_if(text, is_separator);
  }
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

/// What the values of a text column reveal about its decimal mark. The optional members are row indices.
struct ColumnSurvey {
  std::optional<std::size_t> first_non_number;
  std::optional<std::size_t> first_point_only;
  std::optional<std::size_t> first_comma_only;
  std::optional<std::size_t> first_ambiguous;  ///< Such as 1,200.
  char ambiguous_mark = '.';
  bool has_hundreds = false;  ///< Has an integer of three digits, next to which 1,200 may be in thousands.
  bool has_numbers = false;
};

/// Stops at the first value that is neither missing nor a number.
ColumnSurvey survey_column(const Table& table, std::size_t column) {
  ColumnSurvey survey;
  for (std::size_t row = 0; row < table.rows.size() && !survey.first_non_number; ++row) {
    const std::string text = table.rows[row][column].to_string();
    if (is_missing_text(text)) continue;
    const auto mark_index = text.find_first_of(".,");
    const auto with_point = parse_localized_number(text, '.');
    const auto with_comma = mark_index == std::string::npos ? with_point : parse_localized_number(text, ',');
    survey.has_numbers = true;
    if (!with_point && !with_comma) {
      survey.first_non_number = row;
    } else if (!with_comma) {
      survey.first_point_only = survey.first_point_only.value_or(row);
    } else if (!with_point) {
      survey.first_comma_only = survey.first_comma_only.value_or(row);
    } else if (*with_point == *with_comma) {
      survey.has_hundreds |= std::abs(*with_point) >= 100 && std::abs(*with_point) < 1000;
    } else if (!survey.first_ambiguous) {
      survey.first_ambiguous = row;
      survey.ambiguous_mark = text[mark_index];
    }
  }
  return survey;
}

/// The column's own values decide, then the table's other columns, then the convention of its delimiter.
std::optional<char> choose_decimal_mark(const Table& table, const ColumnSurvey& survey) {
  if (survey.first_point_only && survey.first_comma_only) return {};
  if (survey.first_comma_only) return ',';
  if (survey.first_point_only || !survey.first_ambiguous) return '.';
  if (table.decimal_mark) return table.decimal_mark;
  const char conventional_mark = table.delimiter == ';' ? ',' : '.';
  if (survey.ambiguous_mark != conventional_mark || (survey.has_hundreds && table.delimiter != ','))
    return {};
  return conventional_mark;
}

bool is_identifier_field(const Field& field) {
  static const std::regex name(
      "(.*[ "
      "_])?(name|label|id|code|cd|no|nr|number|ref|reference|key|station|site|gauge|gage|point|section)");
  return field.name.size() <= max_number_length && std::regex_match(to_lower_case(field.name), name);
}

/// Whether conversion to numbers would alter what appear to be codes. Measurements have either a fixed count
/// of decimals or no trailing zeros, so 1.10 next to 1.2 is a code.
bool holds_codes(const Table& table, std::size_t column, char decimal_mark) {
  const bool is_identifier = is_identifier_field(table.fields[column]);
  std::set<std::size_t> decimal_counts;
  bool has_trailing_zero = false;
  for (const Row& row : table.rows) {
    const std::string text = row[column].to_string();
    if (is_missing_text(text)) continue;
    if (is_identifier && format_number(parse_number(text).value_or(NAN)) != text) return true;
    const auto digit_count = std::min(text.find_first_not_of(decimal_digits), text.size());
    if (digit_count > max_integer_digit_count || (digit_count > 1 && text.front() == '0')) return true;
    const std::string_view suffix = std::string_view(text).substr(digit_count);
    if (suffix.size() < 2 || suffix.find_first_not_of(decimal_digits, 1) != std::string_view::npos) continue;
    if (suffix.front() == 'E' || suffix.front() == 'e') return true;
    if (suffix.front() != decimal_mark) continue;
    decimal_counts.insert(suffix.size() - 1);
    has_trailing_zero |= suffix.size() > 2 && suffix.back() == '0';
  }
  return has_trailing_zero && decimal_counts.size() > 1;
}

void convert_column(Table& table, std::size_t column, char decimal_mark) {
  const bool is_integer = std::ranges::none_of(table.rows, [&](const Row& row) {
    const std::string text = row[column].to_string();
    return text.find_first_of(".,eE") != std::string::npos ||
           std::abs(parse_localized_number(text, decimal_mark).value_or(0)) > 1e15;
  });
  table.fields[column].type = is_integer ? FieldType::integer : FieldType::real;
  for (Row& row : table.rows) {
    const auto number = parse_localized_number(row[column].to_string(), decimal_mark);
    row[column] = {};
    if (number) row[column] = is_integer ? Value(static_cast<std::int64_t>(*number)) : Value(*number);
  }
}

}  // namespace

bool is_number_text(const std::string& text) {
  return parse_localized_number(text, '.') || parse_localized_number(text, ',');
}

bool is_missing_text(const std::string& text) {
  constexpr std::array<std::string_view, 6> markers{"", "na", "n/a", "#n/a", "nan", "null"};
  return text.size() <= 4 && std::ranges::contains(markers, to_lower_case(text));
}

void convert_number_columns(Table& table) {
  std::vector<ColumnSurvey> surveys;
  std::set<char> marks;
  for (std::size_t column = 0; column < table.fields.size(); ++column) {
    const ColumnSurvey& survey = surveys.emplace_back(survey_column(table, column));
    if (survey.first_non_number || is_identifier_field(table.fields[column])) continue;
    if (survey.first_point_only) marks.insert('.');
    if (survey.first_comma_only) marks.insert(',');
  }
  if (marks.size() == 1) table.decimal_mark = *marks.begin();
  for (std::size_t column = 0; column < table.fields.size(); ++column) {
    const ColumnSurvey& survey = surveys[column];
    if (survey.first_non_number || !survey.has_numbers) continue;
    const auto mark = choose_decimal_mark(table, survey);
    // A column of values such as "1,234" may hold lists, so only read_number_column() converts it.
    const bool may_hold_lists = survey.first_ambiguous && survey.ambiguous_mark != mark &&
                                !survey.first_point_only && !survey.first_comma_only;
    if (mark && !may_hold_lists && !holds_codes(table, column, *mark)) convert_column(table, column, *mark);
  }
}

std::vector<double> read_number_column(const Table& table, std::size_t column, const std::string& path) {
  const auto create_error = [&](std::size_t row, const char* detail) {
    return Error(describe_cell(table, row, column, path) + detail,
                 "write it as a plain number, such as 1234.5");
  };
  std::optional<char> mark = '.';
  if (table.fields[column].type == FieldType::text) {
    const ColumnSurvey survey = survey_column(table, column);
    if (survey.first_non_number) throw create_error(*survey.first_non_number, "");
    mark = choose_decimal_mark(table, survey);
    if (!mark && survey.first_comma_only) {
      throw create_error(std::max(survey.first_comma_only, survey.first_point_only).value_or(0),
                         ", and earlier rows use another decimal mark");
    }
    if (!mark) {
      throw create_error(survey.first_ambiguous.value_or(0),
                         ", whose separator may mark decimals or thousands");
    }
  }
  std::vector<double> numbers;
  numbers.reserve(table.rows.size());
  for (const Row& row : table.rows) {
    const auto number = row[column].get_number().or_else(
        [&] { return parse_localized_number(row[column].to_string(), *mark); });
    if (!number || !std::isfinite(*number)) throw create_error(numbers.size(), "");
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace thalweg
